/* What the steps of one analysis share. Private to this folder. */
#pragma once

#include "analysis/result.h"
#include "analysis/subject.h"
#include "analysis/timeline.h"

struct stack_traits {
	bool has_code; /* it has a real frame, so that `in_allocator` means something */
	bool in_allocator;
	bool complete;
};

struct study {
	const struct recording *rec;
	const struct subject *subject;
	const struct timeline *timeline;
	const struct stack_traits *stacks; /* by stack */
	const uint64_t *owned_until_ns;	   /* by thread: see subject_owns_until_ns() */
	struct result *result;		   /* its threads and tables have the same ids */
};

/* Whether a point is the measured process's, at or after `start_ns` and before `end_ns`. */
static inline bool study_owns(const struct study *study, const struct point *point,
			      uint64_t start_ns, uint64_t end_ns)
{
	return point->event->time_ns >= start_ns &&
	       point->event->time_ns < MIN(end_ns, study->owned_until_ns[point->thread]);
}

/* total * part / whole, rounded down, for part <= whole. */
static inline uint64_t share_of(uint64_t total, uint32_t part, uint32_t whole)
{
	return total / whole * part + total % whole * part / whole;
}

/* The size of piece `index` when `total` is cut into `count` pieces, with nothing left over. */
static inline uint64_t piece_of(uint64_t total, uint32_t index, uint32_t count)
{
	return share_of(total, index + 1, count) - share_of(total, index, count);
}
