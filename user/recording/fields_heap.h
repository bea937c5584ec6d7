/* The fields of heap.h in the file, for schema.c. */
#pragma once

#include "recording/fields.h"

/* clang-format off */
static const struct schema_field heap_fields[] = {
	BOOLEAN(rec_heap, present),
	BOOLEAN(rec_heap, no_stacks),
	BOOLEAN(rec_heap, lost_ranges),
	BOOLEAN(rec_heap, lost_advice),
	BOOLEAN(rec_heap, too_large),
	COUNTER(rec_heap, swapped_kb),
	COUNTER(rec_heap, lazy_free_kb),
	LIST(rec_heap, traffic.calls),
	LIST(rec_heap, traffic.taken_bytes),
	LIST(rec_heap, traffic.returned_bytes),
	LIST(rec_heap, traffic.other_calls),
};
/* clang-format on */
