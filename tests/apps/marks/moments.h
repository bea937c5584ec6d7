/* Programs that read their own clock on both sides of each mark. */
#pragma once

#include <stdio.h>

#include "../planted/planted.h"

/* Notes the time as NAME.SIDE. The sides are "before" and "after". */
static inline void note(const char *name, const char *side)
{
	char key[64];

	snprintf(key, sizeof(key), "%s.%s", name, side);
	truth_number(key, wall_ns());
}

#define NOTED(name, call)             \
	do {                          \
		note(name, "before"); \
		call;                 \
		note(name, "after");  \
	} while (0)
