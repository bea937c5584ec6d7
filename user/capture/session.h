/* The inside of struct capture. */
#pragma once

#include "capture/files.h"
#include "capture/tracer.h"

struct capture {
	const struct capture_options *options;
	struct tracer tracer;
	struct files files;
};
