/* --prepare: a shell command before each start. */
#pragma once

#include "capture/capture.h"

/* Runs it as the program's user, with its output on stderr. Logs its errors. */
int prepare_run(const char *command, const struct identity *user, const struct strv *environment);
