/* main() and the end mark. The probes may fire in any process: only followed ones count. */
#include "jobs.h"

static __always_inline int reach(void *ctx, void *jobs, enum mark_kind kind, bool root_only)
{
	__u64 time_ns = bpf_ktime_get_ns();
	__u32 tid = current_tid();
	struct thread *thread = find_thread(tid);
	struct process *process =
		control.active ? find_process(bpf_get_current_pid_tgid() >> 32) : NULL;
	enum phase next = kind == MARK_MAIN ? PHASE_STARTING : PHASE_ENDED;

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
	return reach(ctx, &uprobe_jobs, MARK_MAIN, false);
}

SEC("uprobe")
int on_end(void *ctx)
{
	return reach(ctx, &uprobe_jobs, MARK_END, false);
}

/* For --until exit. Up to 6.12, sched_process_exit comes when the memory is already gone. */
SEC("raw_tp/sys_enter")
int on_exit_call(struct bpf_raw_tracepoint_args *ctx)
{
	if ((__u32)ctx->args[1] != config.exit_group_syscall)
		return 0;
	return reach(ctx, &tracepoint_jobs, MARK_END, true);
}
