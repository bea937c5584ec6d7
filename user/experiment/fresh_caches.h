/* --fresh-caches: an empty folder in place of the user's QML, shader and font caches. */
#pragma once

#include "capture/capture.h"

struct fresh_caches;

/*
 * Makes the folder and points `environment` at it. With `keep` it outlives the tool, for a program
 * that does. `user` must outlive the result. Logs its errors.
 */
int fresh_caches_new(const struct identity *user, struct strv *environment, bool keep,
		     struct fresh_caches **out);
/* Removes the folder. */
void fresh_caches_free(struct fresh_caches *caches);
DEFINE_CLEANUP(fresh_caches)
