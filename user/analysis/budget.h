/* Divides a critical path among the buckets. */
#pragma once

#include "analysis/study.h"

/*
 * Fills in the budget, its intervals and the sample count of a phase from its path. Unless `wall`
 * is NULL, it gains entries that add up to the same budget.
 */
void budget_divide(const struct study *study, struct result_phase *phase, struct flame *wall);
