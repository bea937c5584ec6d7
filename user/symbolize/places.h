/* What DWARF says about addresses: their functions, inlined ones too, and their lines. */
#pragma once

#include <elfutils/libdw.h>
#include <stdbool.h>

#include "base/array.h"

/* Deeper inlining is left out. */
#define PLACE_MAX_LEVELS 64

/* A function, and the line in it. The texts live as long as the DWARF, and each may be NULL. */
struct place_level {
	const char *name;   /* mangled, if it has such a name */
	const char *folder; /* what `file` is relative to, unless that is absolute */
	const char *file;
	unsigned int line;
};

struct place {
	uint64_t address;
	/* The real function, and then each that is inlined into the one before. */
	ARRAY(struct place_level) levels;
	/* Private: */
	const void *innermost;
	bool cut;
};

/* `places` are sorted by address. The caller frees their levels. */
void places_describe(Dwarf *dwarf, struct place *places, size_t count);
