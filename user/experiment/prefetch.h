/* Reading a prefetch list's ranges ahead of a start. */
#pragma once

#include "base/prefetch_list.h"
#include "recording/recording.h"

struct prefetch_file {
	const char *path;
	const struct prefetch_range *ranges; /* rising */
	size_t count;
};

struct prefetch {
	char *path;
	struct prefetch_list list;
	ARRAY(struct prefetch_file) files; /* in the order of their first lines */
};

struct prefetch_outcome {
	struct rec_prefetch figures; /* without `list` */
	uint64_t storage_bytes; /* what was not in memory; `bytes` if the kernel does not tell */
	char *warning;		/* for the caller to free, or NULL */
};

/* Reads the list at `path`, or in the result folder `path`. Logs its errors. */
int prefetch_load(const char *path, struct prefetch **out);
void prefetch_free(struct prefetch *prefetch);
DEFINE_CLEANUP(prefetch)

/* Returns once the data is in memory, or a signal came. What cannot be read is skipped. */
struct prefetch_outcome prefetch_run(const struct prefetch *prefetch);
