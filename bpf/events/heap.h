/* The part of events.h about the allocator's system calls. */
#pragma once

/*
 * The detail of an EVENT_HEAP, whose `value` is an address. `other` and `more` are the low and the
 * high half of a length, in whole pages' worth of bytes.
 */
enum heap_step {
	/* These come with a stack, since nothing else says whose the memory is. */
	HEAP_BREAK, /* `value` is the new break */
	HEAP_MAP,
	HEAP_RESERVE, /* PROT_NONE */
	/* For these the address tells. */
	HEAP_BREAK_READ,
	HEAP_MAP_OTHER, /* a file, a stack, code or shared memory: never a heap */
	HEAP_MAP_OVER,	/* MAP_FIXED */
	HEAP_RESERVE_OVER,
	HEAP_UNMAP,
	HEAP_REMAP_FROM, /* followed by one of the next two */
	HEAP_REMAP_TO,
	HEAP_REMAP_FAILED,
	HEAP_COMMIT,  /* mprotect() made it writable */
	HEAP_DISCARD, /* MADV_DONTNEED */
	HEAP_OFFER,   /* MADV_FREE */
};

/* Fixed before loading: the numbers of system calls, and places in struct pt_regs. */
struct heap_config {
	__u32 brk, mmap, mremap, munmap, mprotect, madvise;
	__u32 third_argument_word;
	__u32 fourth_argument_word;
};

/* Each is set once an event of its kind could not be sent. */
struct heap_losses {
	__u32 ranges;
	__u32 advice;
};
