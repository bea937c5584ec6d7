/* The inside of struct start, shared by the files that prepare it, run it and take its events. */
#pragma once

#include "capture/alloc_probes.h"
#include "capture/heap_watch.h"
#include "capture/launcher.h"
#include "capture/marks.h"
#include "capture/session.h"
#include "capture/timeline.h"
#include "capture/tracking.h"
#include "capture/urgency.h"

struct start {
	struct capture *capture;
	struct tracer *tracer;
	const struct start_plan *plan;
	struct recording *rec;
	struct file *shim;
	struct forecast forecast;
	struct marks marks;
	struct rewrites rewrites;
	struct alloc_probes alloc_probes;
	struct tracking tracking;
	struct heap_watch heap_watch;
	struct launcher launcher;
	struct sideband sideband;
	struct tree tree;
	struct timeline timeline;
	struct urgency urgency;
	int epoll_fd;
	bool watching_sideband;
	bool keeper_gone;
	bool worth_repeating;
};

/* Opens what the running start waits on. Logs its errors. */
int start_open_sources(struct start *start);

/* The `context` of each is the start. */
void start_on_control(void *context, const void *event, size_t size);
void start_on_bulk(void *context, const void *event, size_t size);
void start_on_mapping(void *context, struct image *image, const struct mapping *mapping);
void start_on_rewrite(void *context, struct file *file, enum rewrite change);
