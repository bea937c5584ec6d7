/* The progress of `compare` on stderr: a bar on a terminal, and otherwise a line for each round. */
#pragma once

#include "experiment/rounds.h"

void progress_show(const struct rounds_progress *progress);
