/* How the fields of a record are listed. */
#pragma once

#include "recording/schema.h"

#define MEMBER_SIZE(type, member) sizeof(((struct type *)0)->member)
#define FIELD(type, member, ...)                                          \
	{                                                                 \
		.name = #member, .offset = offsetof(struct type, member), \
		.size = MEMBER_SIZE(type, member), __VA_ARGS__            \
	}
#define UP_TO(type, member, last) FIELD(type, member, .kind = FIELD_NUMBER, .max = (last))
#define NUMBER(type, member) UP_TO(type, member, UINT64_MAX >> (64 - 8 * MEMBER_SIZE(type, member)))
#define COUNTER(type, member) \
	FIELD(type, member, .kind = FIELD_NUMBER, .max = UINT64_MAX, .fallback = REC_UNKNOWN)
#define BOOLEAN(type, member) FIELD(type, member, .kind = FIELD_BOOLEAN, .max = 1)
#define ID(type, member, tag) FIELD(type, member, .kind = FIELD_ID, .target = (tag))
#define STRING(type, member) ID(type, member, TAG_STRING)
#define LIST(type, member) FIELD(type, member, .kind = FIELD_LIST)
