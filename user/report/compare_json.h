/* compare.json: a comparison, for scripts. docs/statistics.md lists its fields. */
#pragma once

#include <stdio.h>

#include "analysis/comparison.h"

/* Returns 0 or a negative errno; does not log. */
int report_compare_json(FILE *out, const struct comparison *comparison);
