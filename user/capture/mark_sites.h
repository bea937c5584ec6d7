/* Where in a file main() and the end mark are. The answers are kept in the file. */
#pragma once

#include "capture/capture.h"
#include "capture/files.h"

const struct offsets *mark_sites_main(struct file *file);
/* `is_program` because a program may have its toolkit linked in. */
void mark_sites_end(struct file *file, const struct end_mark *end, bool is_program);

/* The libraries that may hold the first frame's mark, ending in NULL. A program can dlopen them. */
const char *const *mark_sites_frame_libraries(void);
/* Whether `--until NAME:SYMBOL` means this file: `libfoo` and `libfoo.so` mean libfoo.so.1.2. */
bool mark_sites_file_is_named(struct file *file, const char *name);
