/* Scheduling events, whose loss must not pass for a long run or a long sleep. */
#pragma once

#include "state.h"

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
	if (!send(event, sizeof(*event), LOSS_SCHED)) {
		thread->gap.is_open = 1;
		return false;
	}
	thread->gap.known_ns = event->time_ns;
	return true;
}
