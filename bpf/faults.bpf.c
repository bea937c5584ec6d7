/* Page faults, through perf's software events: only x86 has tracepoints for them. */
#include "jobs.h"

#define RSS_SAMPLE_BYTES (512 << 10)

/*
 * Fires only for faults in kernel mode, as when read() fills a fresh buffer. An event for a fault's
 * end would slow every fault, so on_sample() tells that from the thread's count of them.
 */
SEC("perf_event")
int on_kernel_fault(void *ctx)
{
	struct thread *thread = find_thread(current_tid());
	struct task_struct *task = current_task();

	if (!thread)
		return 0;
	thread->faults_before = completed_faults(task);
	thread->kernel_fault_pc = read_register(task_registers(task), config.pc_word);
	return 0;
}

static __always_inline __s64 rough_pages(struct task_struct *task, struct mm_struct *mm,
					 __u32 member)
{
	return rss_shared_pages(mm, member) + rss_thread_pages(task, member);
}

/* Samples stacks by the bytes that became resident, for one fault can map one page or hundreds. */
SEC("perf_event")
int on_fault(void *ctx)
{
	__u32 tid = current_tid();
	struct thread *thread = find_thread(tid);
	struct process *process = thread ? find_process(thread->pid) : NULL;

	if (!process)
		return 0;

	struct task_struct *task = current_task();
	struct mm_struct *mm = READ_POINTER(task, mm);
	__s64 pages = rough_pages(task, mm, MM_ANONPAGES) + rough_pages(task, mm, MM_FILEPAGES) +
		      rough_pages(task, mm, MM_SHMEMPAGES);
	__s64 gained = pages - (__s64)process->resident_pages;

	if (!gained)
		return 0;
	process->resident_pages = pages;
	if (gained < 0)
		return 0;
	process->gained_pages += gained;

	__u64 bytes = process->gained_pages << config.page_shift;

	if (bytes < RSS_SAMPLE_BYTES)
		return 0;
	process->gained_pages = 0;

	struct event event = new_event(EVENT_RSS_GAIN, tid);

	event.value = bytes;
	send_with_stack(ctx, &perf_jobs, thread, &event);
	return 0;
}
