/*
 * Follows a tree of processes, from the exec that was launched or awaited, through its forks. A
 * thread is followed while it is in the map `threads`, which every other program checks first.
 */
#include "jobs.h"
#include "threads.h"

/* Signals whose default action is a core dump because of what the thread just did. */
#define CRASH_SIGNALS (1U << 4 | 1U << 5 | 1U << 6 | 1U << 7 | 1U << 8 | 1U << 11 | 1U << 31)

#define SIGSTOP 19

struct path_buffer {
	char slash; /* so that a name always has one before it */
	char text[PATH_BYTES + NAME_BYTES];
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct path_buffer);
} path_buffers SEC(".maps");

static __always_inline bool ends_in_name(const char *path, __u32 length, int which)
{
	__u32 wanted = control.match_lengths[which];
	__u64 start = (length - wanted) & (PATH_BYTES - 1);
	__u64 differs = 0;

	if (!wanted || wanted > length || path[start - 1] != '/')
		return false;
	for (__u32 i = 0; i < NAME_BYTES && i < wanted; i++)
		differs |= path[start + i] ^ control.match_names[which][i];
	return !differs;
}

static __always_inline bool has_awaited_name(const void *kernel_path)
{
	__u32 zero = 0;
	struct path_buffer *buffer = bpf_map_lookup_elem(&path_buffers, &zero);

	if (!buffer)
		return false;

	buffer->slash = '/';

	int size = bpf_probe_read_kernel_str(buffer->text, PATH_BYTES, kernel_path);

	if (size <= 1)
		return false;
	return ends_in_name(buffer->text, size - 1, 0) || ends_in_name(buffer->text, size - 1, 1);
}

/* The name as typed finds scripts and symlinks; the file's own finds it behind a symlink. */
static __always_inline bool is_awaited(struct task_struct *task, struct linux_binprm *program)
{
	if (control.launch_pid)
		return local_pid(task) == control.launch_pid;
	if (!control.match_lengths[0] || !local_pid(task))
		return false;

	struct file *file = READ_POINTER(program, file);
	struct dentry *dentry = READ_POINTER(file, f_path.dentry);
	char name[COMM_BYTES];

	bpf_get_current_comm(name, sizeof(name));
	return has_awaited_name(READ_POINTER(program, filename)) ||
	       has_awaited_name(READ_POINTER(dentry, d_name.name)) || may_be_linker(name);
}

static __always_inline struct thread *add_thread(struct task_struct *task, __u32 tid, __u32 pid,
						 __u64 stack_top, __u64 time_ns)
{
	struct thread thread = {
		.salt = (__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32(),
		.stack_top = stack_top,
		.gap.known_ns = time_ns,
		.left_with_ns = tid != current_tid(),
		.pid = pid,
	};

	phase_change_ns = time_ns;
	if (insert_thread(task, tid, &thread, BPF_ANY)) {
		count_loss(LOSS_TASKS);
		return NULL;
	}
	return bpf_map_lookup_elem(&threads, &tid);
}

static __always_inline bool add_process(__u32 pid, const struct process *process)
{
	if (bpf_map_update_elem(&processes, &pid, process, BPF_ANY) == 0)
		return true;
	count_loss(LOSS_TASKS);
	return false;
}

static __always_inline void send_exec(struct bpf_raw_tracepoint_args *ctx, __u64 time_ns,
				      bool is_new, bool holds)
{
	struct task_struct *task = (void *)ctx->args[0];
	struct linux_binprm *program = (void *)ctx->args[2];
	struct mm_struct *mm = READ_POINTER(task, mm);
	struct file *file = READ_POINTER(program, file);
	struct inode *inode = READ_POINTER(file, f_inode);
	struct exec_event *event =
		control_has_room() ? bpf_ringbuf_reserve(&control_ring, sizeof(*event), 0) : NULL;

	if (!event) {
		count_loss(LOSS_TASKS);
		return;
	}
	event->head = (struct event_head){ .type = EVENT_EXEC, .tid = current_tid() };
	/* Only now is it sure that the tool hears of it, and lets the process go on. */
	if (holds)
		event->head.detail = bpf_send_signal(SIGSTOP) == 0;
	event->time_ns = time_ns;
	event->inode = READ(inode, i_ino);
	event->local_pid = local_pid(task);
	event->old_tid = ctx->args[1];
	event->is_new = is_new;
	bpf_get_current_comm(event->name, sizeof(event->name));
	bpf_probe_read_kernel_str(event->filename, PATH_BYTES, READ_POINTER(program, filename));

	__u64 start = READ(mm, arg_start);
	__u64 size = READ(mm, arg_end) - start;

	if (size > ARGUMENT_BYTES)
		size = ARGUMENT_BYTES;
	event->argument_bytes = size;
	bpf_probe_read_user(event->arguments, size, (void *)start);
	bpf_ringbuf_submit(event, BPF_RB_FORCE_WAKEUP);
}

SEC("raw_tp/sched_process_exec")
int on_exec(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 time_ns = bpf_ktime_get_ns();
	struct task_struct *task = (void *)ctx->args[0];
	struct linux_binprm *program = (void *)ctx->args[2];
	__u32 old_tid = ctx->args[1], pid = current_tid();
	struct process *before = find_process(pid);

	if (!before && !is_awaited(task, program))
		return 0;
	/* The new program's blocks must not pass for those of the one that was attached to. */
	if (before && before->exec_start_ns == tracking_control.attached_ns)
		tracking_control.attached_pid = 0;

	struct vm_area_struct *stack = READ_POINTER(program, vma);
	struct mm_struct *mm = READ_POINTER(task, mm);
	struct process process = { .exec_start_ns = time_ns,
				   .stack_end = READ(stack, vm_end),
				   .is_root = before ? before->is_root : 1 };

	if (!add_process(pid, &process))
		return 0;
	if (old_tid != pid)
		end_old_tid(old_tid, time_ns);
	control.active = 1;
	note_busy_cpu();
	send_exec(ctx, time_ns, !before, control.holds_execs && old_tid != pid && process.is_root);

	struct thread *thread = add_thread(task, pid, pid, READ(mm, start_stack), time_ns);

	if (thread)
		send_mark(ctx, &tracepoint_jobs, thread, MARK_EXEC, time_ns);
	return 0;
}

static __always_inline struct fork_event new_fork_event(struct task_struct *child,
							const struct thread *creator)
{
	struct fork_event event = {
		.head = { .type = EVENT_FORK, .tid = READ(child, pid) },
		.time_ns = bpf_ktime_get_ns(),
		.pid = READ(child, tgid),
		.local_pid = local_pid(child),
		.parent_tid = current_tid(),
		.parent_pid = creator->pid,
	};

	bpf_get_current_comm(event.name, sizeof(event.name));
	return event;
}

SEC("raw_tp/sched_process_fork")
int on_fork(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *child = (void *)ctx->args[1];
	struct thread *creator = find_thread(current_tid());
	struct process *parent = creator ? find_process(creator->pid) : NULL;

	if (!parent)
		return 0;

	struct fork_event event = new_fork_event(child, creator);

	if (event.pid != event.parent_pid) {
		struct process copy = *parent;

		copy.exec_start_ns = event.time_ns;
		copy.is_root = 0;
		copy.candidate_ns = 0;
		copy.totals_number = NO_TOTALS;
		if (!add_process(event.pid, &copy))
			return 0;
	}
	if (!add_thread(child, event.head.tid, event.pid, stack_top_of_child(child, creator),
			event.time_ns))
		return 0;
	send_control(&event, sizeof(event), event.pid != event.parent_pid);
	return 0;
}

/* io_uring makes its threads without a fork. They read on the program's behalf. */
SEC("raw_tp/task_newtask")
int on_io_worker(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *child = (void *)ctx->args[0];
	struct thread *creator = find_thread(current_tid());

	if (!creator || creator->is_outsider || !(READ(child, flags) & PF_IO_WORKER))
		return 0;

	struct fork_event event = new_fork_event(child, creator);
	struct thread *worker = add_thread(child, event.head.tid, event.pid, 0, event.time_ns);

	if (!worker)
		return 0;
	worker->is_io_worker = 1;
	send_control(&event, sizeof(event), false);
	return 0;
}

/* Where switches are seen, a thread is followed until its last: it has yet to wake its joiner. */
SEC("raw_tp/sched_process_exit")
int on_task_exit(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = (void *)ctx->args[0];
	struct thread *thread = find_thread(current_tid());

	if (!thread || thread->is_outsider)
		return 0;

	struct signal_struct *signal = READ_POINTER(task, signal);
	struct event event = new_event(EVENT_THREAD_EXIT, current_tid());

	if (READ(signal, live.counter) != 0) {
		if (control.without_switches && bpf_map_delete_elem(&threads, &event.head.tid) == 0)
			send(&event, sizeof(event), LOSS_TASKS);
		return 0;
	}
	event.head.type = EVENT_PROCESS_EXIT;
	event.other = thread->pid;
	event.value = READ(signal, group_exit_code) ?: READ(task, exit_code);
	send_control(&event, sizeof(event), true);
	thread->ends_process = 1;
	send_mark(ctx, &tracepoint_jobs, thread, MARK_STOP, event.time_ns);
	return 0;
}

SEC("raw_tp/task_rename")
int on_rename(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *task = (void *)ctx->args[0];
	struct named_event event = { .event = new_event(EVENT_RENAME, READ(task, pid)) };

	if (!find_thread(event.event.head.tid))
		return 0;
	bpf_probe_read_kernel_str(event.name, sizeof(event.name), (void *)ctx->args[1]);
	send(&event, sizeof(event), LOSS_TASKS);
	return 0;
}

SEC("raw_tp/signal_deliver")
int on_signal(struct bpf_raw_tracepoint_args *ctx)
{
	__u32 number = ctx->args[0];
	struct thread *thread = find_thread(current_tid());

	if (!thread || thread->is_outsider || number > 31 || !(CRASH_SIGNALS >> number & 1))
		return 0;

	struct event event = new_event(EVENT_SIGNAL, current_tid());

	event.other = number;
	send_with_stack(ctx, &tracepoint_jobs, thread, &event);
	return 0;
}
