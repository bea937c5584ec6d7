/* Better names for a recording, from files with the build ids of its modules. */
#pragma once

#include "base/strv.h"
#include "recording/recording.h"

/* Only the first modules that have frames are looked for. */
#define SYMBOLIZE_MAX_MODULES 2000

/* Nothing else is ever searched. */
struct symbol_sources {
	struct strv sysroots;
	struct strv debug_dirs;
	bool debuginfod; /* ask the servers in DEBUGINFOD_URLS */
};

/* Modules that have frames and are files. */
struct symbolize_counts {
	size_t modules;
	size_t improved;   /* by a name or a line */
	size_t with_lines; /* among the improved */
	size_t without_id;
};

/*
 * Sets `found_name`, `source` and `line` of frames, and puts inlined frames into the stacks, which
 * are numbered anew. Files that are refused become warnings of the recording. Call it once, and do
 * not write the recording afterwards.
 */
struct symbolize_counts symbolize(struct recording *rec, const struct symbol_sources *sources);
