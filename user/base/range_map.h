/* Gives stretches of an address space a kind. A zeroed map is empty: kind 0 everywhere. */
#pragma once

#include <stdint.h>

#include "base/array.h"

struct kind_range {
	uint64_t start, end;
	unsigned int kind;
};

struct range_map {
	/* In order, none empty or of kind 0. Neighbours of one kind are joined. */
	ARRAY(struct kind_range) ranges;
};

void range_map_set(struct range_map *map, uint64_t start, uint64_t end, unsigned int kind);

/* Gives the kind `to` to what has the kind `from` between the two. Neither kind may be 0. */
void range_map_change(struct range_map *map, uint64_t start, uint64_t end, unsigned int from,
		      unsigned int to);

/* How much between the two has this kind, which may not be 0. */
uint64_t range_map_bytes(const struct range_map *map, uint64_t start, uint64_t end,
			 unsigned int kind);

void range_map_clear(struct range_map *map);
