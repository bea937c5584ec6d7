/* The part of a recording that holds what tracing cost, from which analysis estimates the total. */
#pragma once

#include <stdint.h>

/* Times are of one occurrence, measured on the machine. They are 0 for what did not occur. */
struct rec_cost {
	uint32_t present;
	uint64_t stack_ns;   /* copying a stack, on average */
	uint64_t tick_ns;    /* the sampling timer's interrupt */
	uint64_t fault_ns;   /* added to a page fault */
	uint64_t syscall_ns; /* added to a system call */
	uint64_t hit_ns;     /* an allocator probe's trap, or REC_UNKNOWN */
	uint64_t main_ns;    /* reading RSS at main() */
	uint64_t syscalls;   /* from the exec on */
};
