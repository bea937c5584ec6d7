/* The inside of struct capture. */
#pragma once

#include "capture/cost.h"
#include "capture/files.h"
#include "capture/tracer.h"

struct capture {
	const struct capture_options *options;
	struct tracer tracer;
	struct files files;
	struct unit_costs costs; /* timed after the first timed start */
};
