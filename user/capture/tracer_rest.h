/*
 * Taking a paused tracer off the tracepoints. A program that does nothing there still costs some
 * percent to a process that does little but switch threads.
 */
#pragma once

#include "capture/tracer.h"

/* Only execs are still reported, and what the uprobes see. */
void tracer_rest(struct tracer *tracer);
/* Undoes that. The tracer must then be reset. Logs its errors. */
int tracer_wake(struct tracer *tracer);
