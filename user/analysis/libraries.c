#include "analysis/libraries.h"

void libraries_measure(const struct study *study __attribute__((unused)))
{
}

void result_libraries_clear(struct result_libraries *libraries __attribute__((unused)))
{
}
