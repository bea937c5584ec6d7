/* Divides a critical path among the buckets. */
#pragma once

#include "analysis/study.h"

/* Fills in a phase's budget, its intervals, its sample count and its wall flame from its path. */
void budget_divide(const struct study *study, struct result_phase *phase);
