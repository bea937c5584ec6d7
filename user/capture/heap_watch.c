#include "capture/heap_watch.h"

#include <errno.h>

#include "capture/start_private.h"

void heap_watch_configure(struct tracer *tracer __attribute__((unused)),
			  const struct capture_options *options __attribute__((unused)))
{
}

void heap_watch_begin(struct start *start __attribute__((unused)))
{
}

void heap_watch_add(struct start *start __attribute__((unused)),
		    struct image *image __attribute__((unused)),
		    const struct event *event __attribute__((unused)),
		    bool in_allocator __attribute__((unused)))
{
}

void heap_watch_read(struct start *start __attribute__((unused)),
		     struct image *image __attribute__((unused)),
		     struct rec_memory_point *point __attribute__((unused)))
{
}

void heap_watch_finish(struct start *start __attribute__((unused)),
		       struct image *image __attribute__((unused)))
{
}

void heap_watch_clear(struct start *start __attribute__((unused)))
{
}
