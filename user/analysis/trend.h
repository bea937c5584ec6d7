/* Memory over time. */
#pragma once

#include "analysis/figures.h"

struct study;

struct trend_point {
	uint64_t since_ns; /* since main(), or since the attach */
	struct result_rss rss;
	uint64_t pss_kb;
	uint64_t swap_kb;
	uint64_t huge_kb;
	uint64_t live_bytes;
	uint64_t live_blocks;
	uint64_t heap_kb; /* resident */
	uint64_t taken_bytes;
	uint64_t returned_bytes;
};

struct result_trend {
	bool measured;
	bool second_start;
	bool attached;
	uint64_t mark_ns;		  /* the end mark, on the points' clock; 0 if attached */
	ARRAY(struct trend_point) points; /* in order of time */
};

/* Needs only the recording. */
void trend_measure(const struct study *study);
void result_trend_clear(struct result_trend *trend);
