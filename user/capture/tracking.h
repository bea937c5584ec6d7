/* Pairs allocations with frees, in a start whose plan is `tracked`. */
#pragma once

#include "capture/tracer.h"
#include "capture/tree.h"

struct start;

struct tracking {
	bool begun;
};

/* Once the tracer is reset, before the program runs. */
void tracking_begin(struct start *start);

/* After that, for a running process: gives it an image, and places the probes. Logs errors. */
int tracking_attach(struct start *start, pid_t pid, struct image **image);

/* Sets the live bytes and blocks of a point, or leaves them unknown. */
void tracking_read(struct start *start, struct image *image, struct rec_memory_point *point);

/* Fills the recording's `tracking` and `holders`: after the last events, with the program alive. */
void tracking_finish(struct start *start, struct image *image);
void tracking_clear(struct start *start);
