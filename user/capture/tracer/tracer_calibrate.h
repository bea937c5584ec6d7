/* Has BPF learn what the kernel's types do not say, such as where a task's registers lie. */
#pragma once

#include "capture/tracer/tracer.h"

/* Once, after loading. Logs its errors. */
int tracer_calibrate(struct tracer *tracer);
