/*
 * --system: follows the outsiders, which are all other processes of the tool's PID namespace. One
 * that was there before is taken up when it first runs or is woken. Their threads are in the map
 * `threads`, so scheduling, samples and I/O are reported as for any other. They are not in
 * `processes`, so no mark and no probe counts in them.
 *
 * These programs are attached before those of sched.bpf.c, and after those of tasks.bpf.c.
 */
#include "running.h"
#include "threads.h"

struct system_control system_control = {};

static __always_inline bool is_on(void)
{
	return system_control.is_on && control.active;
}

/* The process of --pid and its descendants are left to running.bpf.c, even before its call. */
static __always_inline bool will_join(struct task_struct *task)
{
	for (int i = 0; i < MAX_GENERATIONS && running_control.local_pid; i++) {
		__u32 pid = local_pid(task);

		if (pid == running_control.local_pid)
			return true;
		if (pid <= 1)
			break;
		task = READ_POINTER(task, real_parent);
	}
	return false;
}

/* Returns false for a task that must not be followed, as is any outside the tool's namespace. */
static __always_inline bool describe(struct outsider_event *event, struct task_struct *task,
				     enum outsider_news news)
{
	__u32 pid = READ(task, flags) & PF_KTHREAD ? 0 : local_pid(task);

	if (!pid || will_join(task))
		return false;
	for (int i = 0; i < SPARED_PROCESSES; i++)
		if (pid == system_control.spared_pids[i])
			return false;

	struct task_struct *leader = READ_POINTER(task, group_leader);

	*event = (struct outsider_event){
		.head = { .type = EVENT_OUTSIDER, .detail = news, .tid = READ(task, pid) },
		.time_ns = bpf_ktime_get_ns(),
		.pid = READ(task, tgid),
		.local_pid = pid,
		.syscall = NO_SYSCALL,
		.cpu = bpf_get_smp_processor_id(),
	};
	bpf_core_read_str(event->name, sizeof(event->name), &task->comm);
	bpf_core_read_str(event->process_name, sizeof(event->process_name), &leader->comm);
	return true;
}

/* If user space cannot be told, the thread is left until it is met again. */
static __always_inline void follow(struct outsider_event *event, struct task_struct *task,
				   __u64 stack_top, __u64 flags)
{
	__u32 tid = event->head.tid;
	struct thread thread = {
		.salt = new_salt(),
		.stack_top = stack_top,
		.gap.known_ns = event->time_ns,
		.left_with_ns = tid == current_tid() ? 0 : READ(task, se.sum_exec_runtime) + 1,
		.is_io_worker = !!(READ(task, flags) & PF_IO_WORKER),
		.is_outsider = 1,
		.pid = event->pid,
	};

	if (!send(event, sizeof(*event), LOSS_TASKS)) {
		system_control.has_missed = 1;
	} else if (insert_thread(task, tid, &thread, flags) && !find_thread(tid)) {
		system_control.has_missed = 1;
		count_loss(LOSS_TASKS);
	}
}

static __always_inline void find(struct task_struct *task, enum outsider_news news)
{
	struct outsider_event event;

	if (find_thread(READ(task, pid)) || !describe(&event, task, news) ||
	    find_process(event.pid))
		return;
	if (news == OUTSIDER_FOUND_BLOCKED) {
		__u64 registers = task_registers(task);

		event.off_cpu = why_off_cpu(task, false, task_state(task));
		if (in_syscall(registers)) {
			event.syscall = read_register(registers, config.syscall_word);
			event.argument = read_register(registers, config.argument_word);
		}
		if (system_control.has_missed || READ(task, on_rq))
			event.head.detail = OUTSIDER_FOUND;
	}
	follow(&event, task, guess_stack_top(task), BPF_NOEXIST);
}

SEC("raw_tp/sched_switch")
int on_system_switch(struct bpf_raw_tracepoint_args *ctx)
{
	if (!is_on())
		return 0;
	find(current_task(), OUTSIDER_FOUND_RUNNING);
	find((void *)ctx->args[2], OUTSIDER_FOUND);
	return 0;
}

SEC("raw_tp/sched_waking")
int on_system_waking(struct bpf_raw_tracepoint_args *ctx)
{
	if (!is_on())
		return 0;
	find(current_task(), OUTSIDER_FOUND_RUNNING);
	find((void *)ctx->args[0], OUTSIDER_FOUND_BLOCKED);
	return 0;
}

/* For a thread that has a CPU to itself, and never leaves it. */
SEC("raw_tp/hrtimer_expire_entry")
int on_system_tick(void *ctx)
{
	if (is_on())
		find(current_task(), OUTSIDER_FOUND_RUNNING);
	return 0;
}

SEC("raw_tp/sched_process_fork")
int on_system_fork(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *child = (void *)ctx->args[1];
	struct outsider_event event;

	if (!is_on())
		return 0;
	find(current_task(), OUTSIDER_FOUND_RUNNING);

	struct thread *creator = find_thread(current_tid());

	if (!creator || !creator->is_outsider || !describe(&event, child, OUTSIDER_FORKED))
		return 0;
	event.other = current_tid();
	follow(&event, child, stack_top_of_child(child, creator), BPF_ANY);
	return 0;
}

SEC("raw_tp/sched_process_exec")
int on_system_exec(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = (void *)ctx->args[0];
	__u32 old_tid = ctx->args[1], pid = current_tid();
	struct process *member = find_process(pid);
	struct outsider_event event;

	if (!is_on() || (member && !member->is_root) ||
	    !describe(&event, task, member ? OUTSIDER_JOINED : OUTSIDER_EXECED))
		return 0;
	event.other = old_tid;
	if (!member) {
		if (old_tid != pid)
			end_old_tid(old_tid, event.time_ns);
		follow(&event, task, guess_stack_top(task), BPF_ANY);
		return 0;
	}

	struct thread *thread = find_thread(pid);

	/* Stack blocks that were sent since the exec went to the outsider's copy. */
	if (send(&event, sizeof(event), LOSS_TASKS) && thread)
		thread->salt = new_salt();
	return 0;
}
