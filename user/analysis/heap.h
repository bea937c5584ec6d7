/* What the allocator keeps beyond what the program holds. */
#pragma once

#include "analysis/figures.h"

struct study;

/* At the end of the follow, or without one at the end mark. */
struct result_heap {
	bool measured;
	uint64_t resident_kb;
	double fragmentation; /* the share of the resident heap that is not live; NAN if unknown */
	/* The resident heap's growth from the end mark on, in two parts; NAN if unknown. */
	double held_growth_kb;
	double kept_growth_kb;
	uint64_t taken_bytes;
	uint64_t returned_bytes;
};

/* Needs the trend and the live blocks. */
void heap_measure(const struct study *study);
