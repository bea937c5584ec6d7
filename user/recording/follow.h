/* The part of a recording that holds memory over time. */
#pragma once

#include <stdint.h>

/* Resident memory. Any part can be REC_UNKNOWN. */
struct rec_rss {
	uint64_t anon_kb; /* the kernel's counter, which includes brk_kb and stack_kb */
	uint64_t brk_kb;
	uint64_t stack_kb;
	uint64_t file_kb;
	uint64_t shmem_kb;
	uint64_t peak_kb; /* the kernel's high-water mark, which lags: it may be below the sum */
};

/* One process at one moment. Any figure can be REC_UNKNOWN. */
struct rec_memory_point {
	uint64_t time_ns;
	struct rec_rss rss;
	uint64_t pss_kb;
	uint64_t swap_kb;
	uint64_t huge_kb;
	/* While allocations are tracked: */
	uint64_t live_bytes;
	uint64_t live_blocks;
	uint64_t heap_kb;	 /* resident in the memory that the allocator took */
	uint64_t taken_bytes;	 /* by the allocator from the kernel, so far */
	uint64_t returned_bytes; /* likewise, given back */
};

/* The mappings of one name, as last seen. */
struct rec_mapping_use {
	uint64_t time_ns; /* of the table that it is in: only the latest one counts */
	uint64_t size_kb;
	uint64_t rss_kb;
	uint64_t pss_kb;
	uint64_t swap_kb;
	uint64_t huge_kb;
	uint32_t name; /* string: a path, or such as "[heap]"; 0 for anonymous memory */
	uint32_t count;
};

enum rec_follow_end {
	REC_FOLLOW_UNFINISHED, /* the recording was cut off */
	REC_FOLLOW_DONE,
	REC_FOLLOW_EXITED,
	REC_FOLLOW_INTERRUPTED,
};

/* The start that the memory points are of, which need not be the timed one. */
struct rec_follow {
	uint32_t present;
	uint32_t second_start;
	uint32_t attached;  /* the process was running already, so there is no start */
	uint32_t end;	    /* rec_follow_end */
	uint64_t asked_ns;  /* 0 if the points end at the end mark */
	uint64_t origin_ns; /* its main(), or the attach */
	uint64_t mark_ns;   /* its end mark, or the attach */
	uint64_t read_ns;  /* the tracer's CPU time in reading /proc, which bounds what that cost */
	uint32_t replaced; /* with REC_FOLLOW_EXITED: by an exec */
	uint32_t thinned;  /* some older points were dropped */
};
