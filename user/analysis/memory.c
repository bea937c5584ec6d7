#include "analysis/memory.h"

_Static_assert(RESULT_SIZE_CLASSES == REC_SIZE_CLASSES, "size classes are copied one to one");
_Static_assert(RESULT_UNKNOWN == REC_UNKNOWN, "unknown counters are copied as they are");

/* Takes a part out of the anonymous counter. The two are read apart, so the part can be larger. */
static uint64_t take_part(uint64_t *rest_kb, uint64_t part_kb)
{
	if (!is_known(part_kb) || !is_known(*rest_kb))
		return part_kb;
	part_kb = MIN(part_kb, *rest_kb);
	*rest_kb -= part_kb;
	return part_kb;
}

static struct result_rss split_rss(const struct rec_mark *mark)
{
	struct result_rss out = { RESULT_UNKNOWN, RESULT_UNKNOWN, RESULT_UNKNOWN,
				  RESULT_UNKNOWN, RESULT_UNKNOWN, RESULT_UNKNOWN };

	if (!mark)
		return out;

	const struct rec_rss *rss = &mark->rss;
	uint64_t rest_kb = rss->anon_kb;

	out.file_kb = rss->file_kb;
	out.shmem_kb = rss->shmem_kb;
	out.brk_heap_kb = take_part(&rest_kb, rss->brk_kb);
	out.stack_kb = take_part(&rest_kb, rss->stack_kb);
	if (is_known(rss->brk_kb) && is_known(rss->stack_kb))
		out.anon_kb = rest_kb;
	if (is_known(rss->anon_kb) && is_known(rss->file_kb) && is_known(rss->shmem_kb))
		out.total_kb = add_capped(add_capped(rss->anon_kb, rss->file_kb), rss->shmem_kb);
	return out;
}

static uint64_t larger_known(uint64_t a, uint64_t b)
{
	return !is_known(a) ? b : !is_known(b) ? a : MAX(a, b);
}

static uint64_t find_peak_kb(const struct subject *subject, const struct result *result)
{
	uint64_t peak_kb = subject->end ? subject->end->rss.peak_kb : RESULT_UNKNOWN;

	peak_kb = larger_known(peak_kb, result->rss_at_end.total_kb);
	/* What was seen at main() alone says nothing about the start. */
	if (!is_known(peak_kb) || !subject->main)
		return peak_kb;
	return larger_known(peak_kb,
			    larger_known(subject->main->rss.peak_kb, result->rss_at_main.total_kb));
}

static struct result_allocs copy_allocs(const struct rec_allocs *allocs)
{
	bool counted = allocs->present;
	struct result_allocs out = {
		.counted = counted,
		.complete = counted && allocs->complete,
		.second_start = counted && allocs->second_start,
		.calls = counted ? allocs->calls : RESULT_UNKNOWN,
		.frees = counted ? allocs->frees : RESULT_UNKNOWN,
		.bytes = counted ? allocs->bytes : RESULT_UNKNOWN,
	};

	for (int i = 0; i < RESULT_SIZE_CLASSES; i++)
		out.classes[i] = (struct result_size_class){
			.max_bytes =
				i < RESULT_SIZE_CLASSES - 1 ? UINT64_C(8) << i : RESULT_UNKNOWN,
			.calls = counted ? allocs->class_calls[i] : RESULT_UNKNOWN,
			.bytes = counted ? allocs->class_bytes[i] : RESULT_UNKNOWN,
		};
	return out;
}

void memory_measure(const struct study *study)
{
	struct result *result = study->result;

	result->rss_at_main = split_rss(study->subject->main);
	result->rss_at_end = split_rss(study->subject->end);
	result->rss_peak_kb = find_peak_kb(study->subject, result);
	result->allocs = copy_allocs(&study->rec->allocs);
}
