#include "analysis/activities.h"

void activities_measure(const struct study *study __attribute__((unused)))
{
}

void result_activities_clear(struct result_activities *activities __attribute__((unused)))
{
}
