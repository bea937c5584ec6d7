/*
 * The probes on main(), the end mark, frames and the user's functions. They may fire in any
 * process, but only followed ones count. main() and the end mark move a process to its next phase,
 * and get its counters. A window's first frame and a --mark's first call are milestones: they carry
 * only a time, and a map makes sure that each is reported once. Where only the tool can tell which
 * frame is the end mark, each candidate gets its counters, and the process stays in its phase.
 */
#include "jobs.h"
#include "lookups.h"
#include "running.h"
#include "windows.h"

#define EEXIST 17
/* After so many more calls a --mark is reported again, for the tool to remove its probe. */
#define HOT_CALLS 32

struct mark_control mark_control;

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_MILESTONES);
	__type(key, struct milestone_key);
	__type(value, __u32); /* calls since the first */
} milestones SEC(".maps");

static __always_inline int reach(void *ctx, void *jobs, enum mark_kind kind, bool root_only,
				 __u64 time_ns)
{
	__u32 tid = current_tid();
	struct thread *thread = find_thread(tid);
	struct process *process =
		control.active ? find_process(bpf_get_current_pid_tgid() >> 32) : NULL;
	enum phase next = kind == MARK_MAIN ? PHASE_STARTING : PHASE_ENDED;

	if (process)
		process->own_probe_pc = user_register(config.pc_word);
	if (!process || process->phase >= next || (root_only && !process->is_root))
		return 0;
	process->phase = next;
	phase_change_ns = time_ns;
	/* One thread too many loses the mark, but a later call must not pass for the first. */
	if (thread)
		send_mark(ctx, jobs, thread, kind, time_ns);
	else
		count_loss(LOSS_TASKS);
	return 0;
}

SEC("uprobe")
int on_main(void *ctx)
{
	return reach(ctx, &uprobe_jobs, MARK_MAIN, false, bpf_ktime_get_ns());
}

SEC("uprobe")
int on_end(void *ctx)
{
	return reach(ctx, &uprobe_jobs, MARK_END, false, bpf_ktime_get_ns());
}

static __always_inline struct milestone_event new_milestone(struct process *process,
							    enum milestone_kind kind)
{
	struct milestone_event event = {
		.head = { .type = EVENT_MILESTONE, .detail = kind, .tid = current_tid() },
		.time_ns = bpf_ktime_get_ns(),
		.exec_start_ns = process->exec_start_ns,
		.pid = bpf_get_current_pid_tgid() >> 32,
	};

	event.pc = process->own_probe_pc = user_register(config.pc_word);
	return event;
}

/* How often it was seen before. One for which the map has no room is never the first. */
static __always_inline __u32 count_milestone(const struct milestone_key *key)
{
	__u32 none = 0, *repeats = bpf_map_lookup_elem(&milestones, key);

	if (repeats)
		return ++*repeats ?: 1;

	int r = bpf_map_update_elem(&milestones, key, &none, BPF_NOEXIST);

	if (r && r != -EEXIST)
		mark_control.overflowed = 1;
	return r != 0;
}

static __always_inline void send_milestone(struct milestone_event *event, bool urgent)
{
	if (!control_has_room() ||
	    bpf_ringbuf_output(&control_ring, event, sizeof(*event),
			       urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		mark_control.overflowed = 1;
}

/* Returns whether `milestone->window` is a QWindow. */
static __always_inline bool send_window(const struct milestone_event *milestone, bool ends)
{
	struct window_event *event = ends || control_has_room()
					     ? bpf_ringbuf_reserve(&control_ring, sizeof(*event), 0)
					     : NULL;

	if (!event) {
		mark_control.overflowed = 1;
		return false;
	}
	event->milestone = *milestone;

	bool is_qt = copy_window(event, milestone->names_window
						? milestone->window
						: window_of_backing_store(milestone->window));

	bpf_ringbuf_submit(event, BPF_RB_NO_WAKEUP);
	return is_qt && milestone->names_window;
}

/* Call it last. */
static __always_inline int propose(void *ctx, struct process *process, __u64 time_ns)
{
	struct thread *thread = find_thread(current_tid());

	if (!thread)
		return 0;
	process->candidate_ns = time_ns;
	barrier();
	phase_change_ns = time_ns;
	send_mark(ctx, &uprobe_jobs, thread, MARK_CANDIDATE, time_ns);
	return 0;
}

/* Milestones ignore control.active and the phase: they go on after the end mark. */
static __always_inline int frame(void *ctx, bool is_quick, int argument)
{
	struct process *process = find_process(bpf_get_current_pid_tgid() >> 32);

	if (!process)
		return 0;

	struct milestone_event event = new_milestone(process, MILESTONE_WINDOW);
	struct task_struct *task = current_task();
	__u64 named = user_register(mark_control.argument_words[argument]);

	if (is_old_frame(process, named))
		return 0;

	__u32 needed = is_quick		  ? FRAMES_END_IF_QUICK
		       : process->is_root ? FRAMES_END_IF_QUICK_OR_ROOT
					  : FRAMES_END_ALWAYS;
	bool is_starting = control.active && process->phase != PHASE_ENDED;
	bool ends = is_starting && mark_control.frame_rule >= needed;
	__u32 least_rule = CANDIDATES_FRAMES;

	event.window = named ?: user_register(mark_control.argument_words[0]);
	event.names_window = named != 0;
	event.anon_pages = rss_shared_pages(READ_POINTER(task, mm), MM_ANONPAGES);
	if (!count_milestone(&(struct milestone_key){ event.exec_start_ns, event.window }) ||
	    ends) {
		least_rule = send_window(&event, ends) ? CANDIDATES_WIDGETS : CANDIDATES_WINDOWS;
	} else if (mark_control.reports_frames) {
		event.head.detail = MILESTONE_FRAME;
		send_milestone(&event, false);
	}
	if (ends)
		return reach(ctx, &uprobe_jobs, MARK_END, false, event.time_ns);
	if (is_starting && mark_control.candidate_rule >= least_rule)
		return propose(ctx, process, event.time_ns);
	return 0;
}

SEC("uprobe")
int on_quick_frame(void *ctx)
{
	return frame(ctx, true, 0);
}

SEC("uprobe")
int on_present(void *ctx)
{
	return frame(ctx, false, 0);
}

SEC("uprobe")
int on_swap(void *ctx)
{
	return frame(ctx, false, 1);
}

SEC("uprobe")
int on_flush(void *ctx)
{
	return frame(ctx, false, 2);
}

/* The next window may get its address. */
SEC("uprobe")
int on_window_gone(void *ctx)
{
	struct process *process = find_process(bpf_get_current_pid_tgid() >> 32);

	if (!process)
		return 0;

	struct milestone_key key = { process->exec_start_ns,
				     user_register(mark_control.argument_words[0]) };

	process->own_probe_pc = user_register(config.pc_word);
	bpf_map_delete_elem(&milestones, &key);
	return 0;
}

SEC("uprobe")
int on_vulkan_device(void *ctx)
{
	struct process *process = find_process(bpf_get_current_pid_tgid() >> 32);

	if (!process)
		return 0;

	struct milestone_event event = new_milestone(process, MILESTONE_VULKAN_DEVICE);

	event.window = user_word(user_register(mark_control.argument_words[0]));
	if (!count_milestone(
		    &(struct milestone_key){ event.exec_start_ns, event.window, event.pc }))
		send_milestone(&event, true);
	return 0;
}

SEC("uprobe")
int on_user_mark(void *ctx)
{
	struct process *process = find_process(bpf_get_current_pid_tgid() >> 32);

	if (!process)
		return 0;

	struct milestone_event event = new_milestone(process, MILESTONE_CALL);
	__u32 calls = count_milestone(&(struct milestone_key){ event.exec_start_ns, 0, event.pc });

	/* Waking the tool can cost the program its CPU, so only a hot function is worth it. */
	if (!calls || calls == HOT_CALLS)
		send_milestone(&event, calls == HOT_CALLS);
	return 0;
}

/*
 * For --until exit, where it takes the place of on_lookup(). Up to 6.12, sched_process_exit comes
 * when the memory is already gone.
 */
SEC("raw_tp/sys_enter")
int on_exit_call(struct bpf_raw_tracepoint_args *ctx)
{
	begin_lookup(ctx->args[1]);
	if ((__u32)ctx->args[1] != config.exit_group_syscall)
		return 0;
	return reach(ctx, &tracepoint_jobs, MARK_END, true, bpf_ktime_get_ns());
}
