/* Timer samples, which divide on-CPU time among the allocator, page faults and the rest. */
#include "faults.h"
#include "flash.h"
#include "jobs.h"
#include "traps.h"

/* Sets the sample's mode, and the resident kB that it stands for. */
static __always_inline void describe_sample(void *ctx, struct thread *thread, struct event *sample)
{
	struct task_struct *task = current_task();
	__u64 user = task_registers(task);
	__u64 pc = read_register(user, config.pc_word);
	__u32 faults = completed_faults(task);
	bool has_just_faulted = note_faults(thread, faults, sample->time_ns);
	struct cpu_state *cpu = this_cpu();

	if (read_register(interrupted_registers(ctx), config.pc_word) == pc) {
		thread->kernel_fault_pc = 0;
		learn_from_interrupt(user);
		sample->head.detail = has_just_faulted && returns_from_fault(user, pc)
					      ? CPU_PAGE_FAULT
					      : CPU_USER;
		return;
	}
	sample->head.detail = CPU_KERNEL;
	if ((cpu && cpu->softirq_depth) || thread->is_io_worker)
		return;
	if (thread->kernel_fault_pc == pc && thread->faults_before == faults) {
		sample->head.detail = CPU_PAGE_FAULT;
	} else if (!in_syscall(user)) {
		if (entered_by_fault(user, has_just_faulted))
			sample->head.detail = CPU_PAGE_FAULT;
	} else if (has_just_faulted && call_populates(task, user)) {
		sample->head.detail = CPU_PAGE_FAULT;
		/* Or on_fault() would give these pages to whichever code faults next. */
		sample->other = control.light ? 0 : take_resident_gain(thread, 0) >> 10;
	}
}

SEC("perf_event")
int on_sample(void *ctx)
{
	__u32 tid = current_tid();
	struct thread *thread = find_thread(tid);

	if (!thread)
		return 0;

	struct event event = new_event(EVENT_SAMPLE, tid);
	__u64 since_ns = thread->sampled_ns > thread->gap.known_ns ? thread->sampled_ns
								   : thread->gap.known_ns;

	describe_sample(ctx, thread, &event);
	event.value = thread->gap.is_open || thread->left_with_ns ? 0 : event.time_ns - since_ns;
	/* Or a thread that runs in short bursts would get too little weight. */
	if (event.value < control.sample_ns)
		event.value = control.sample_ns;
	control.samples += !thread->is_outsider;
	thread->sampled_ns = event.time_ns;
	if (event.head.detail != CPU_USER) {
		count_if_trapped(thread);
		if (!thread->is_outsider && !thread->copying)
			send_if_decompressing(ctx, &event);
	}
	send_with_stack(ctx, &perf_jobs, thread, &event);
	return 0;
}
