#include "analysis/heap.h"

void heap_measure(const struct study *study __attribute__((unused)))
{
}
