/* KIND.folded: flame-graph input, one `thread;caller;...;leaf WEIGHT` line for each stack. */
#pragma once

#include <stdio.h>

#include "analysis/result.h"

const char *folded_kind_name(enum flame_kind kind);
/* Returns a flame_kind, or -EINVAL. */
int folded_kind_parse(const char *name);
/* False if this kind was not measured. */
bool folded_available(const struct result *result, enum flame_kind kind);

/* Returns 0 or a negative errno; does not log. */
int report_folded(FILE *out, const struct result *result, enum flame_kind kind);
