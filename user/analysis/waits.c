#include "analysis/waits.h"

void waits_measure(const struct study *study __attribute__((unused)))
{
}

void result_waits_clear(struct result_waits *waits __attribute__((unused)))
{
}
