/* The fields of heap.h in the file, for schema.c. */
#pragma once

#include "recording/fields.h"

/* clang-format off */
static const struct schema_field heap_fields[] = {
	BOOLEAN(rec_heap, present),
};
/* clang-format on */
