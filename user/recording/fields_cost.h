/* The fields of cost.h in the file, for schema.c. */
#pragma once

#include "recording/fields.h"

/* clang-format off */
static const struct schema_field cost_fields[] = {
	BOOLEAN(rec_cost, present),
	NUMBER(rec_cost, stack_ns),
	NUMBER(rec_cost, tick_ns),
	NUMBER(rec_cost, fault_ns),
	NUMBER(rec_cost, syscall_ns),
	COUNTER(rec_cost, hit_ns),
	NUMBER(rec_cost, main_ns),
	NUMBER(rec_cost, syscalls),
};
/* clang-format on */
