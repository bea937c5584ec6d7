/*
 * When each followed thread runs, why it stops, and who wakes it. A lost event must not pass for a
 * long run or a long sleep, so it opens a gap, and the thread's state until that is reported counts
 * as unknown.
 */
#include "flash.h"
#include "jobs.h"
#include "sleepers.h"
#include "threads.h"

/*
 * An interrupt borrows whichever task is running, which must not pass for the waker. The depth is
 * reset at each switch, so a missed exit does no lasting harm.
 */
#define INTERRUPT_PROGRAM(tracepoint, depth, change)                        \
	SEC("raw_tp/" #tracepoint)                                          \
	int on_##tracepoint(void *ctx)                                      \
	{                                                                   \
		struct cpu_state *cpu = control.active ? this_cpu() : NULL; \
                                                                            \
		if (cpu && ((change) > 0 || cpu->depth))                    \
			cpu->depth += (change);                             \
		return 0;                                                   \
	}

INTERRUPT_PROGRAM(irq_handler_entry, interrupt_depth, 1)
INTERRUPT_PROGRAM(irq_handler_exit, interrupt_depth, -1)
INTERRUPT_PROGRAM(hrtimer_expire_entry, timer_depth, 1)
INTERRUPT_PROGRAM(hrtimer_expire_exit, timer_depth, -1)

SEC("raw_tp/softirq_entry")
int on_softirq_entry(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = control.active ? this_cpu() : NULL;

	if (cpu) {
		cpu->softirq_depth++;
		cpu->runs_timers = (__u32)ctx->args[0] == TIMER_SOFTIRQ;
	}
	return 0;
}

SEC("raw_tp/softirq_exit")
int on_softirq_exit(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = control.active ? this_cpu() : NULL;

	if (cpu && cpu->softirq_depth)
		cpu->softirq_depth--;
	if (cpu && (__u32)ctx->args[0] == NET_RX_SOFTIRQ)
		cpu->sent_packet = 0;
	return 0;
}

/*
 * A packet over the loopback is received in a soft interrupt, which its sender runs at once. So
 * there the task is no bystander, but the waker.
 */
SEC("raw_tp/netif_rx")
int on_local_packet(void *ctx)
{
	struct cpu_state *cpu = control.active ? this_cpu() : NULL;

	if (cpu && !cpu->interrupt_depth && !cpu->softirq_depth)
		cpu->sent_packet = 1;
	return 0;
}

/*
 * Tells user space from when on this thread's state is unknown, once the ring has room again, or at
 * once through the control ring. Gaps that are still open at the end are read from the map.
 */
static __always_inline void report_gap(struct thread *thread, __u32 tid, __u64 time_ns, bool urgent)
{
	if (!thread->gap.is_open)
		return;

	struct event gap = { .head = { .type = EVENT_GAP, .tid = tid },
			     .time_ns = time_ns,
			     .value = thread->gap.known_ns };

	if (urgent)
		send_control(&gap, sizeof(gap), false);
	else if (send_quietly(&gap, sizeof(gap)))
		thread->gap.is_open = 0;
}

static __always_inline bool send_switch(struct thread *thread, struct event *event)
{
	report_gap(thread, event->head.tid, event->time_ns, false);
	if (thread->gap.is_open) {
		count_loss(LOSS_SCHED);
		return false;
	}
	event->more = bpf_get_smp_processor_id();
	if (!send(event, sizeof(*event), LOSS_SCHED)) {
		thread->gap.is_open = 1;
		return false;
	}
	thread->gap.known_ns = event->time_ns;
	return true;
}

static __always_inline void forget_thread(struct thread *thread, struct event *event)
{
	__u32 tid = event->head.tid, pid = thread->pid;

	event->head.type = EVENT_THREAD_EXIT;
	if (!send_switch(thread, event))
		report_gap(thread, tid, event->time_ns, true);
	if (thread->ends_process)
		bpf_map_delete_elem(&processes, &pid);
	bpf_map_delete_elem(&threads, &tid);
}

/*
 * Some kernels do not run the tracepoint when certain tasks leave a CPU. The next thread's
 * switch-in is then missing, but its CPU time tells when that was.
 */
static __always_inline void note_leaving(struct thread *thread, struct task_struct *task,
					 const struct event *leave)
{
	__u64 cpu_ns = READ(task, se.sum_exec_runtime) + 1;
	__u64 ran_ns = cpu_ns - thread->left_with_ns;

	if (thread->left_with_ns && ran_ns < leave->time_ns - thread->gap.known_ns) {
		struct event arrival = { .head = { .type = EVENT_SWITCH_IN,
						   .tid = leave->head.tid },
					 .time_ns = leave->time_ns - ran_ns };

		send_switch(thread, &arrival);
	}
	thread->left_with_ns = cpu_ns;
}

SEC("raw_tp/sched_switch")
int on_switch(struct bpf_raw_tracepoint_args *ctx)
{
	struct cpu_state *cpu = control.active ? this_cpu() : NULL;

	if (!cpu)
		return 0;
	cpu->interrupt_depth = cpu->softirq_depth = cpu->timer_depth = cpu->sent_packet = 0;

	struct task_struct *previous = (void *)ctx->args[1], *next = (void *)ctx->args[2];

	if (!*filter_of(previous) && !*filter_of(next))
		return 0;

	__u32 tid = current_tid(), next_tid = READ(next, pid);
	struct thread *arriving = control.timed ? find_thread(next_tid) : NULL;
	struct event event = {};

	if (arriving) {
		arriving->left_with_ns = 0;
		if (!arriving->is_outsider)
			note_busy_cpu();
		event = new_event(EVENT_SWITCH_IN, next_tid);
		send_sleeper(arriving, next, next_tid);
		send_switch(arriving, &event);
	}

	struct thread *leaving = find_thread(tid);

	if (!leaving)
		return 0;
	if (!event.time_ns)
		event.time_ns = bpf_ktime_get_ns();

	/* Read from the task, the state can already be that of a wake-up on another CPU. */
	__u32 state = task_state(previous);

	if (config.switch_has_state)
		state = *(volatile __u64 *)&ctx->args[3];

	bool preempted = (__u8)ctx->args[0];

	event.head.tid = tid;
	if (control.timed)
		note_leaving(leaving, previous, &event);
	if (!preempted && (state & TASK_DEAD)) {
		forget_thread(leaving, &event);
		return 0;
	}
	if (!control.timed)
		return 0;

	__u64 registers = task_registers(previous);

	event.head.type = EVENT_SWITCH_OUT;
	event.head.detail = why_off_cpu(previous, preempted, state);
	if ((event.head.detail == OFF_SLEEP || event.head.detail == OFF_UNINTERRUPTIBLE) &&
	    awaits_unflagged_storage(previous, registers))
		event.head.detail = OFF_IO;
	leaving->off_cpu = event.head.detail;
	event.other = NO_SYSCALL;
	if (in_syscall(registers) && !leaving->is_io_worker) {
		event.other = read_register(registers, config.syscall_word);
		event.value = read_register(registers, config.argument_word);
	}

	bool wanted = !control.light && want_stack(leaving, &event);
	bool sent = send_switch(leaving, &event);

	if (sent && leaving->off_cpu != OFF_PREEMPTED && leaving->off_cpu != OFF_STOPPED)
		cpu->wait_job = leaving->off_cpu == OFF_IO ? JOB_IO_WAIT : JOB_WAIT;
	if (sent && wanted)
		copy_stack(ctx, &tracepoint_jobs, leaving);
	else if (wanted)
		leaving->copying = 0;
	return describe_wait(ctx);
}

SEC("raw_tp/sched_waking")
int on_waking(struct bpf_raw_tracepoint_args *ctx)
{
	struct task_struct *sleeper = (void *)ctx->args[0];

	if (!control.active || !control.timed || !*filter_of(sleeper))
		return 0;

	struct task_struct *waker = current_task();
	__u32 tid = READ(sleeper, pid);
	struct thread *thread = find_thread(tid);
	struct cpu_state *cpu = this_cpu();

	if (!thread || !cpu)
		return 0;

	struct named_event wake = { .event = new_event(EVENT_WAKE, tid) };
	bool in_interrupt =
		cpu->interrupt_depth || (cpu->softirq_depth && !cpu->sent_packet) || !current_tid();
	bool by_kernel_thread = !in_interrupt && (READ(waker, flags) & PF_KTHREAD);

	/* The time-outs of sockets and drivers are coarse timers. */
	if (cpu->timer_depth || (cpu->softirq_depth && cpu->runs_timers && !cpu->interrupt_depth)) {
		wake.event.head.detail = WAKER_TIMER;
	} else if (in_interrupt || by_kernel_thread || is_ring_poller(waker)) {
		bool by_storage = was_storage_wait(thread, &wake.event) ||
				  (by_kernel_thread && awaits_aio(sleeper));

		wake.event.head.detail = by_storage ? WAKER_STORAGE : WAKER_KERNEL;
	} else if (bpf_get_current_pid_tgid() >> 32 == thread->pid) {
		wake.event.head.detail = WAKER_THREAD;
		wake.event.other = current_tid();
	} else {
		struct task_struct *leader = READ_POINTER(waker, group_leader);

		wake.event.head.detail = WAKER_PROCESS;
		if (find_thread(current_tid()))
			wake.event.other = current_tid();
		bpf_core_read_str(wake.name, sizeof(wake.name), &leader->comm);
	}
	if (!send(&wake, sizeof(wake), LOSS_SCHED))
		thread->gap.is_open = 1;
	return 0;
}
