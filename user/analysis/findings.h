/* What is worth changing in a start. */
#pragma once

#include "analysis/figures.h"

struct study;

#define MAX_FINDINGS 3

struct result_finding {
	const char *code;
	uint64_t stake_ns;
	char *evidence;
	char *advice;
	char *command;
};

/* Most time at stake first. */
struct result_findings {
	size_t count;
	struct result_finding list[MAX_FINDINGS];
};

/* Needs all the rest of the result. */
void findings_measure(const struct study *study);
void result_findings_clear(struct result_findings *findings);
