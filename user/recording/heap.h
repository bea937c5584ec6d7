/* The part of a recording that holds the allocator's dealings with the kernel. */
#pragma once

#include <stdint.h>

struct rec_heap {
	uint32_t present;
};
