/* A comparison in 80 columns, the answer first. Its `warnings` are left to the caller. */
#pragma once

#include <stdio.h>

#include "analysis/comparison.h"
#include "report/summary.h"

/* Returns 0 or a negative errno; does not log. */
int report_compare_table(FILE *out, const struct comparison *comparison,
			 const struct summary_options *options);
