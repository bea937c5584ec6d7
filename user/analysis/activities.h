/* What the program was doing along the critical path, told from its stacks. */
#pragma once

#include "analysis/figures.h"

struct study;

enum activity {
	ACTIVITY_DYNAMIC_LINKING,
	ACTIVITY_CONSTRUCTORS,
	ACTIVITY_PLUGINS,
	ACTIVITY_QML_COMPILE,
	ACTIVITY_QML_CREATE,
	ACTIVITY_JAVASCRIPT,
	ACTIVITY_IMAGES,
	ACTIVITY_FONTS,
	ACTIVITY_SCENE_GRAPH,
	ACTIVITY_SHADERS,
	ACTIVITY_OWN_CODE,
	ACTIVITY_UNCLASSIFIED,
	ACTIVITIES
};

struct result_activity {
	uint64_t time_ns;
	struct result_interval ci; /* 95% */
	uint64_t budget_ns[BUCKETS];
};

/* Of one phase. They sum to its observed time. */
struct result_activities {
	bool measured;
	struct result_activity of[ACTIVITIES];
};

/* The name that scripts see, and words for people, such as "image decoding". */
const char *activity_name(enum activity activity);
const char *activity_title(enum activity activity);

/* Fills both phases. */
void activities_measure(const struct study *study);
void result_activities_clear(struct result_activities *activities);
