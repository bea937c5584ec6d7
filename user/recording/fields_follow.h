/* The fields of follow.h in the file, for schema.c. */
#pragma once

#include "recording/fields.h"

/* clang-format off */
static const struct schema_field memory_point_fields[] = {
	NUMBER(rec_memory_point, time_ns),
	COUNTER(rec_memory_point, rss.anon_kb),
	COUNTER(rec_memory_point, rss.brk_kb),
	COUNTER(rec_memory_point, rss.stack_kb),
	COUNTER(rec_memory_point, rss.file_kb),
	COUNTER(rec_memory_point, rss.shmem_kb),
	COUNTER(rec_memory_point, rss.peak_kb),
	COUNTER(rec_memory_point, pss_kb),
	COUNTER(rec_memory_point, swap_kb),
	COUNTER(rec_memory_point, huge_kb),
	COUNTER(rec_memory_point, live_bytes),
	COUNTER(rec_memory_point, live_blocks),
	COUNTER(rec_memory_point, heap_kb),
	COUNTER(rec_memory_point, taken_bytes),
	COUNTER(rec_memory_point, returned_bytes),
};

static const struct schema_field mapping_use_fields[] = {
	NUMBER(rec_mapping_use, time_ns),
	STRING(rec_mapping_use, name),
	NUMBER(rec_mapping_use, count),
	COUNTER(rec_mapping_use, size_kb),
	COUNTER(rec_mapping_use, rss_kb),
	COUNTER(rec_mapping_use, pss_kb),
	COUNTER(rec_mapping_use, swap_kb),
	COUNTER(rec_mapping_use, huge_kb),
};

static const struct schema_field follow_fields[] = {
	BOOLEAN(rec_follow, present),
	BOOLEAN(rec_follow, second_start),
	BOOLEAN(rec_follow, attached),
	UP_TO(rec_follow, end, REC_FOLLOW_INTERRUPTED),
	NUMBER(rec_follow, asked_ns),
	NUMBER(rec_follow, origin_ns),
	NUMBER(rec_follow, mark_ns),
	NUMBER(rec_follow, read_ns),
	BOOLEAN(rec_follow, replaced),
	BOOLEAN(rec_follow, thinned),
};
/* clang-format on */
