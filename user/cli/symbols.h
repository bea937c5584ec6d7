/* --sysroot, --debug-dir and DEBUGINFOD_URLS. These functions log. */
#pragma once

#include "cli/options.h"
#include "recording/recording.h"

/* Whether the folders that were named can be searched. */
int symbols_check(const struct options *options);
/* Does nothing unless the user asked. Afterwards `rec` must not be written. */
void symbols_improve(const struct options *options, struct recording *rec);
