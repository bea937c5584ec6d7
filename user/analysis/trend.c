#include "analysis/trend.h"

void trend_measure(const struct study *study __attribute__((unused)))
{
}

void result_trend_clear(struct result_trend *trend __attribute__((unused)))
{
}
