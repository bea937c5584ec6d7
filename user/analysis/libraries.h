/* CPU time by the file whose code ran. */
#pragma once

#include "analysis/figures.h"

struct study;

struct result_library {
	const char *path;
	uint64_t on_path_ns;
	uint64_t off_path_ns;
};

/* Of one phase, most time first. */
struct result_libraries {
	bool measured;
	ARRAY(struct result_library) list;
};

/* Fills both phases. */
void libraries_measure(const struct study *study);
void result_libraries_clear(struct result_libraries *libraries);
