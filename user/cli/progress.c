#include "cli/progress.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/log.h"

#define BAR_CELLS 24

static char *describe(const struct rounds_progress *progress)
{
	auto_free char *stage = progress->round ? xasprintf("round %u of %u", progress->round,
							    progress->expected_rounds)
						: xstrdup("warm-up");

	if (!progress->starts_done)
		return take_ptr(stage);

	uint64_t left_s =
		progress->elapsed_ns / progress->starts_done * progress->starts_left / NS_PER_S + 1;

	if (left_s < 100)
		return xasprintf("%s, about %" PRIu64 " s left", stage, left_s);
	return xasprintf("%s, about %" PRIu64 " min left", stage, (left_s + 30) / 60);
}

void progress_show(const struct rounds_progress *progress)
{
	static unsigned int last_round = UINT32_MAX;
	size_t filled =
		BAR_CELLS * progress->starts_done / (progress->starts_done + progress->starts_left);
	auto_free char *text = describe(progress);
	char bar[BAR_CELLS + 1] = "";

	for (size_t i = 0; i < BAR_CELLS; i++)
		bar[i] = i < filled ? '#' : '.';
	if (isatty(STDERR_FILENO))
		log_status("[%s] %s", bar, text);
	else if (progress->round != last_round)
		log_info("%s", text);
	last_round = progress->round;
}
