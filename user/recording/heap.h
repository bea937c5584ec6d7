/* The part of a recording that holds the allocator's dealings with the kernel. */
#pragma once

#include <stdint.h>

/* These numbers are in the file. */
enum rec_heap_call {
	REC_HEAP_BRK,
	REC_HEAP_MMAP,
	REC_HEAP_MREMAP,
	REC_HEAP_MUNMAP,
	REC_HEAP_MPROTECT,
	REC_HEAP_MADVISE,
	REC_HEAP_MADVISE_FREE,
	REC_HEAP_CALLS
};

struct rec_heap_traffic {
	uint64_t calls[REC_HEAP_CALLS];
	uint64_t taken_bytes[REC_HEAP_CALLS];
	uint64_t returned_bytes[REC_HEAP_CALLS];
	uint64_t other_calls[REC_HEAP_CALLS]; /* not the allocator's */
};

/* From the exec, or the attach, to the end of the follow. */
struct rec_heap {
	uint32_t present;
	uint32_t no_stacks;   /* so nothing else was measured */
	uint32_t lost_ranges; /* a call that maps or unmaps, or its stack, was lost */
	uint32_t lost_advice; /* a call of madvise() was */
	uint32_t too_large;   /* at some point, for its pages to be counted */
	/* As last read, or REC_UNKNOWN: */
	uint64_t swapped_kb;
	uint64_t lazy_free_kb;
	struct rec_heap_traffic traffic;
};
