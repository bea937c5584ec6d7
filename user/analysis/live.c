#include "analysis/live.h"

void live_measure(const struct study *study __attribute__((unused)))
{
}
