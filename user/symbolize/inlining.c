#include "symbolize/inlining.h"

#include "base/alloc.h"
#include "recording/file.h"

/* By stack: how many frames the deepest stack through it has after it. */
static uint32_t *find_heights(const struct recording *rec)
{
	uint32_t *heights = xcalloc(rec->stacks.count, sizeof(*heights));

	for (size_t i = rec->stacks.count; i-- > 1;) {
		uint32_t parent = rec->stacks.items[i].parent;

		heights[parent] = MAX(heights[parent], heights[i] + 1);
	}
	return heights;
}

void inlining_expand(struct recording *rec, const struct inlined_run *runs)
{
	size_t count = rec->stacks.count;
	auto_free uint32_t *heights = find_heights(rec);
	auto_free uint32_t *depths = xcalloc(count, sizeof(*depths));
	auto_free uint32_t *new_ids = xcalloc(count, sizeof(*new_ids));
	ARRAY(struct rec_stack) stacks = {};

	array_push(&stacks, (struct rec_stack){ 0 });
	for (size_t i = 1; i < count; i++) {
		struct rec_stack old = rec->stacks.items[i];
		struct inlined_run run = runs[old.frame];

		depths[i] = depths[old.parent] + 1;
		if (depths[i] + run.count + heights[i] > REC_MAX_STACK_DEPTH ||
		    stacks.count + run.count + (count - i) > rec_limits.items)
			run.count = 0;
		depths[i] += run.count;
		array_push(&stacks, (struct rec_stack){ new_ids[old.parent], old.frame });
		for (uint32_t n = 0; n < run.count; n++)
			array_push(&stacks, (struct rec_stack){ stacks.count - 1, run.first + n });
		new_ids[i] = stacks.count - 1;
	}
	recording_replace_stacks(rec, stacks.items, stacks.count, new_ids);
}
