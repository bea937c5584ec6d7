/* Scheduling events, whose loss must not pass for a long run or a long sleep. */
#pragma once

#include "state.h"

/* Tells user space from when on this thread's state is unknown, once the ring has room again. */
static __always_inline void report_gap(struct thread *thread, __u32 tid, __u64 time_ns, bool urgent)
{
	if (!thread->has_gap)
		return;

	struct event gap = { .head = { .type = EVENT_GAP, .tid = tid },
			     .time_ns = time_ns,
			     .value = thread->known_ns };

	if (urgent)
		send_control(&gap, sizeof(gap), false);
	else if (send_quietly(&gap, sizeof(gap)))
		thread->has_gap = 0;
}

static __always_inline bool send_switch(struct thread *thread, struct event *event)
{
	report_gap(thread, event->head.tid, event->time_ns, false);
	if (thread->has_gap) {
		count_loss(LOSS_SCHED);
		return false;
	}
	if (!send(event, sizeof(*event), LOSS_SCHED)) {
		thread->has_gap = 1;
		return false;
	}
	thread->known_ns = event->time_ns;
	return true;
}
