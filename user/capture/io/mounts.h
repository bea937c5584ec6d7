/* Where a file system's own paths are to be found in the tracer's tree of mounts. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"

/* A zeroed one reads the mounts when it is first asked. */
struct mounts {
	ARRAY(struct mount_point {
		uint32_t device; /* as the kernel numbers it */
		char *root;	 /* the directory of the file system that is mounted; "" for / */
		char *place;	 /* likewise */
	})
	points;
	bool read;
};

/*
 * The full path of the file that is `inner` ("" for the root) on `device`, for the caller to free.
 * Where nothing leads to it, `*reachable` is false and the path starts with the device's number.
 */
char *mounts_locate(struct mounts *mounts, uint32_t device, uint64_t inode, const char *inner,
		    bool *reachable);
void mounts_clear(struct mounts *mounts);
