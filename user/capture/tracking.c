#include "capture/tracking.h"

#include <errno.h>

#include "capture/start_private.h"

void tracking_begin(struct start *start __attribute__((unused)))
{
}

int tracking_attach(struct start *start __attribute__((unused)), pid_t pid __attribute__((unused)),
		    struct image **image __attribute__((unused)))
{
	return -EOPNOTSUPP;
}

void tracking_read(struct start *start __attribute__((unused)),
		   struct image *image __attribute__((unused)),
		   struct rec_memory_point *point __attribute__((unused)))
{
}

void tracking_finish(struct start *start __attribute__((unused)),
		     struct image *image __attribute__((unused)))
{
}

void tracking_clear(struct start *start __attribute__((unused)))
{
}
