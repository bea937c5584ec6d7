/* Private to this folder. */
#pragma once

#include "analysis/study.h"

/* The part of the path's failed look-ups in which the thread only waited for a CPU. */
uint64_t lookups_queue_ns(const struct study *study, const struct result_phase *phase);
