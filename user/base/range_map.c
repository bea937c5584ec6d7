#include "base/range_map.h"

#include <string.h>

/* The index of the first range that ends above `address`. */
static size_t first_above(const struct range_map *map, uint64_t address)
{
	return bisect(i, 0, map->ranges.count, map->ranges.items[i].end <= address);
}

static void add_piece(struct kind_range *pieces, size_t *count, struct kind_range piece)
{
	if (!piece.kind || piece.start >= piece.end)
		return;
	if (*count && pieces[*count - 1].kind == piece.kind &&
	    pieces[*count - 1].end == piece.start)
		pieces[*count - 1].end = piece.end;
	else
		pieces[(*count)++] = piece;
}

void range_map_set(struct range_map *map, uint64_t start, uint64_t end, unsigned int kind)
{
	if (start >= end)
		return;

	/* The ranges that it overlaps or touches give way to at most three. */
	size_t first = start ? first_above(map, start - 1) : 0, past = first, count = 0;
	struct kind_range below = {}, above = {}, pieces[3];

	while (past < map->ranges.count && map->ranges.items[past].start <= end)
		past++;
	if (past > first) {
		below = map->ranges.items[first];
		above = map->ranges.items[past - 1];
	}
	add_piece(pieces, &count, (struct kind_range){ below.start, start, below.kind });
	add_piece(pieces, &count, (struct kind_range){ start, end, kind });
	add_piece(pieces, &count, (struct kind_range){ end, above.end, above.kind });

	size_t later = map->ranges.count - past;

	array_reserve(&map->ranges, map->ranges.count + 2);
	if (first + count != past)
		memmove(map->ranges.items + first + count, map->ranges.items + past,
			later * sizeof(*pieces));
	memcpy(map->ranges.items + first, pieces, count * sizeof(*pieces));
	map->ranges.count = first + count + later;
}

void range_map_change(struct range_map *map, uint64_t start, uint64_t end, unsigned int from,
		      unsigned int to)
{
	while (start < end) {
		size_t at = first_above(map, start);

		if (at == map->ranges.count)
			return;

		struct kind_range range = map->ranges.items[at];

		if (range.kind == from)
			range_map_set(map, MAX(start, range.start), MIN(end, range.end), to);
		start = range.end;
	}
}

uint64_t range_map_bytes(const struct range_map *map, uint64_t start, uint64_t end,
			 unsigned int kind)
{
	uint64_t bytes = 0;

	for (size_t at = first_above(map, start); start < end && at < map->ranges.count; at++) {
		const struct kind_range *range = &map->ranges.items[at];

		if (range->start >= end)
			break;
		if (range->kind == kind)
			bytes += MIN(end, range->end) - MAX(start, range->start);
	}
	return bytes;
}

void range_map_clear(struct range_map *map)
{
	array_free(&map->ranges);
}
