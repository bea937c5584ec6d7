/* What `check` lists: each thing that the tool needs of the kernel. */
#pragma once

#include <stdbool.h>

#include "base/array.h"

enum feature_state {
	FEATURE_PRESENT,
	FEATURE_MISSING,
	FEATURE_UNKNOWN, /* it cannot be tried without another that is missing */
};

struct feature {
	const char *name;
	const char *serves; /* what is lost without it */
	const char *remedy;
	bool essential;
	enum feature_state state;
};

struct features {
	ARRAY(struct feature) list;
};

/* The strings are static; the caller frees the list. */
void features_probe(const char *btf_path, struct features *features);
