/*
 * --pid with --from: follows a running process and its descendants from one call on. Until then
 * nothing is followed, so the wait can be as long as it likes. Afterwards each of their threads is
 * taken up when it first runs or is woken, and is then like one of a launched program. The programs
 * that do this are attached before all others on their tracepoints.
 *
 * Such processes have windows already, which may draw at any time. So a window counts only once Qt
 * has been seen to make it, or, for --until SYMBOL+frame, to read its scene after that call.
 */
#include "faults.h"
#include "running.h"
#include "threads.h"

struct running_control running_control = {};
extern struct mark_control mark_control;

static __always_inline bool is_of_family(struct task_struct *task)
{
	for (int i = 0; i < MAX_GENERATIONS; i++) {
		__u32 pid = READ(task, tgid);

		if (pid == running_control.root_pid)
			return true;
		if (pid <= 1)
			break;
		task = READ_POINTER(task, real_parent);
	}
	return false;
}

/* Only the program's path lies above its environment, so this is a page short at most. */
static __always_inline __u64 stack_end_of(struct mm_struct *mm)
{
	return ((READ(mm, env_end) >> config.page_shift) + 1) << config.page_shift;
}

/* Returns whether the process is new to the map. */
static __always_inline bool add_old_process(struct task_struct *task, __u64 from_ns, bool is_root)
{
	__u32 pid = READ(task, tgid);

	if (find_process(pid))
		return false;

	struct mm_struct *mm = READ_POINTER(task, mm);
	struct process process = { .exec_start_ns = from_ns - pid,
				   .stack_end = stack_end_of(mm),
				   .resident_pages = rough_resident_pages(task),
				   .phase = PHASE_STARTING,
				   .is_root = is_root,
				   .totals_number = NO_TOTALS };

	return bpf_map_update_elem(&processes, &pid, &process, BPF_NOEXIST) == 0;
}

static __always_inline void add_old_thread(struct task_struct *task, enum old_thread_state state,
					   __u64 time_ns, bool is_urgent)
{
	static const struct thread no_thread = {};
	__u32 tid = READ(task, pid), pid = READ(task, tgid);
	struct process *process = find_process(pid);

	if (process)
		insert_thread(task, tid, &no_thread, BPF_NOEXIST);

	struct thread *thread = bpf_map_lookup_elem(&threads, &tid);

	if (!process || !thread) {
		count_loss(LOSS_TASKS);
		return;
	}
	thread->pid = pid;
	thread->salt = new_salt();
	thread->stack_top = guess_stack_top(task);
	thread->gap.known_ns = time_ns;
	thread->left_with_ns = tid == current_tid() ? 0 : READ(task, se.sum_exec_runtime) + 1;
	thread->is_io_worker = !!(READ(task, flags) & PF_IO_WORKER);

	struct task_struct *leader = READ_POINTER(task, group_leader);
	__u64 registers = task_registers(task);
	struct old_thread_event event = {
		.head = { .type = EVENT_OLD_THREAD, .detail = state, .tid = tid },
		.time_ns = time_ns,
		.exec_start_ns = process->exec_start_ns,
		.pid = pid,
		.local_pid = local_pid(task),
		.syscall = NO_SYSCALL,
	};

	if (state == OLD_BLOCKED) {
		event.off_cpu = thread->off_cpu = why_off_cpu(task, false, task_state(task));
		if (in_syscall(registers)) {
			event.syscall = read_register(registers, config.syscall_word);
			event.argument = read_register(registers, config.argument_word);
		}
	}
	bpf_core_read_str(event.name, sizeof(event.name), &task->comm);
	bpf_core_read_str(event.process_name, sizeof(event.process_name), &leader->comm);
	send_control(&event, sizeof(event), is_urgent);
}

static __always_inline void meet(struct task_struct *task, enum old_thread_state state)
{
	if (!control.active || find_thread(READ(task, pid)) || !is_of_family(task) ||
	    !READ_POINTER(task, mm) || local_pid(task) == running_control.tool_pid)
		return;
	/* The tool must read a process's mappings while it lives. */
	add_old_thread(task, state, bpf_ktime_get_ns(),
		       add_old_process(task, running_control.from_ns, false));
}

SEC("uprobe")
int on_call_in_running(void *ctx)
{
	__u64 time_ns = bpf_ktime_get_ns();
	struct task_struct *task = current_task();

	/* Of two threads that call at once, only one can add the process. */
	if (running_control.from_ns || !running_control.local_pid ||
	    local_pid(task) != running_control.local_pid || !add_old_process(task, time_ns, true))
		return 0;
	running_control.root_pid = READ(task, tgid);
	running_control.from_ns = phase_change_ns = time_ns;
	add_old_thread(task, OLD_CALLING, time_ns, true);
	note_busy_cpu();
	control.active = 1;
	return 0;
}

SEC("raw_tp/sched_switch")
int on_running_switch(struct bpf_raw_tracepoint_args *ctx)
{
	meet(current_task(), OLD_RUNNING);
	meet((void *)ctx->args[2], OLD_UNKNOWN);
	return 0;
}

SEC("raw_tp/sched_waking")
int on_running_waking(struct bpf_raw_tracepoint_args *ctx)
{
	meet(current_task(), OLD_RUNNING);
	meet((void *)ctx->args[0], OLD_BLOCKED);
	return 0;
}

/* For a thread that has a CPU to itself, and never leaves it. */
SEC("raw_tp/hrtimer_expire_entry")
int on_running_tick(void *ctx)
{
	meet(current_task(), OLD_RUNNING);
	return 0;
}

static __always_inline __u64 argument(int index)
{
	return user_register(mark_control.argument_words[index]);
}

static __always_inline int count_window(__u64 window, bool needs_call)
{
	struct process *process = find_process(bpf_get_current_pid_tgid() >> 32);

	if (!process)
		return 0;

	struct counted_window key = { process->exec_start_ns, window };
	__u32 none = 0;

	process->own_probe_pc = user_register(config.pc_word);
	if ((!needs_call || has_counted(process, 0)) && !has_counted(process, window) &&
	    bpf_map_update_elem(&counted_windows, &key, &none, BPF_ANY))
		count_loss(LOSS_TASKS);
	return 0;
}

SEC("uprobe")
int on_window_in_running(void *ctx)
{
	return count_window(argument(1), false);
}

SEC("uprobe")
int on_change_in_running(void *ctx)
{
	return count_window(0, false);
}

SEC("uprobe")
int on_scene_in_running(void *ctx)
{
	return count_window(argument(0), true);
}
