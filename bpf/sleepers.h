/*
 * The kernel's stack of a wait, on 32-bit ARM without frame pointers. Its unwinder cannot pass a
 * BPF program, and may log that. So when the thread gets a CPU again, its saved registers and the
 * inner end of its stack are sent as they are, for capture/io/kernel_walk.c.
 */
#pragma once

#include "kernel.h"

/* For a task that is about to get this CPU, before its switch-in is sent. */
static __always_inline void send_sleeper(struct thread *thread, struct task_struct *task, __u32 tid)
{
	if (!kernel_unwinds_by_tables() || !thread->owes_kernel_stack)
		return;
	thread->owes_kernel_stack = 0;

	struct sleeper_event *event = bpf_ringbuf_reserve(&bulk_ring, sizeof(*event), 0);

	if (!event) {
		count_loss(LOSS_READS);
		return;
	}
	event->head = (struct event_head){ .type = EVENT_SLEEPER, .tid = tid };
	event->time_ns = thread->gap.known_ns;
	bpf_core_read(&event->saved, sizeof(event->saved), &thread_info_of(task)->cpu_context);

	__u64 bytes = (__u32)(task_registers(task) - event->saved.sp);

	if (bytes > sizeof(event->stack))
		bytes = sizeof(event->stack);
	barrier_var(bytes);
	if (bytes > sizeof(event->stack) ||
	    bpf_probe_read_kernel(event->stack, bytes, (void *)(__u64)event->saved.sp))
		bytes = 0;
	event->stack_bytes = bytes;
	bpf_ringbuf_submit(event, wake_flag());
}
