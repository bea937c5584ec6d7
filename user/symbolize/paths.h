/* Paths and build ids that a recording or a debug file names, and that are not trusted. */
#pragma once

#include <stdbool.h>

/* Whether it is absolute and has no "..", so that it stays inside a folder put before it. */
bool path_is_plain(const char *path);
/* Whole bytes in lower-case hexadecimal, and at least two. */
bool build_id_is_plain(const char *build_id);

/*
 * Where `path` leads on a system whose root is the folder `root`: neither a symlink nor ".." leaves
 * it. NULL if nothing is there. The caller frees it.
 */
char *path_in_root(const char *root, const char *path);
