#include "analysis/milestones.h"

void milestones_measure(const struct study *study __attribute__((unused)))
{
}

void result_milestones_clear(struct result_milestones *milestones __attribute__((unused)))
{
}
