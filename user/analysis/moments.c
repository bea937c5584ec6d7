#include "analysis/moments.h"

static int compare_moments(const void *left, const void *right)
{
	const struct moment *a = left, *b = right;

	return ORDER(a->tid, b->tid) ?: ORDER(a->time_ns, b->time_ns) ?: ORDER(a->index, b->index);
}

void moments_sort(struct moments *moments)
{
	array_sort(moments, compare_moments);
}

const struct moment *moments_find(const struct moments *moments, uint32_t tid, uint64_t time_ns)
{
	const struct moment wanted = { time_ns, tid, UINT32_MAX };
	size_t low = 0, high = moments->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_moments(&moments->items[middle], &wanted) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low && moments->items[low - 1].tid == tid ? &moments->items[low - 1] : NULL;
}
