#include "report/summary.h"

#include "report/output.h"
#include "report/summary_parts.h"

/* Without `out` it only counts. Returns the number of lines. */
static size_t print(FILE *out, const struct result *result, const struct summary_options *options,
		    enum squeeze squeeze)
{
	const struct result_phase *phase =
		result->reached_main ? &result->startup : &result->before_main;
	struct screen screen = { .out = out, .color = options->color };
	bool gaps = squeeze < SQUEEZE_GAPS;

	summary_title(&screen, result);
	screen.wants_gap = gaps;
	summary_answer(&screen, result);
	screen.wants_gap = gaps;
	if (is_known(phase->observed_ns)) {
		summary_budget(&screen, result, phase, options->unicode ? "\u2588" : "#", squeeze);
		screen.wants_gap = gaps;
		summary_causes(&screen, result, phase, squeeze);
	}
	summary_memory(&screen, result, squeeze);
	screen.wants_gap = gaps;
	if (options->count_command && !result->allocs.counted) {
		screen_line(&screen, STYLE_PLAIN,
			    "  For exact allocation counts, in a slower start:");
		screen_command(&screen, "    ", options->count_command);
	}
	screen.wants_gap |= result->findings.count && squeeze < SQUEEZE_DETAILS;
	summary_findings(&screen, result, options, squeeze);
	if (options->folder)
		screen_folder(&screen, options->folder, "report.json");
	return screen.lines;
}

static void print_attached(FILE *out, const struct result *result,
			   const struct summary_options *options)
{
	struct screen screen = { .out = out, .color = options->color };

	summary_title(&screen, result);
	summary_attached(&screen, result, options->unicode);
	if (options->folder)
		screen_folder(&screen, options->folder, "report.json");
}

int report_summary(FILE *out, const struct result *result, const struct summary_options *options)
{
	enum squeeze squeeze = SQUEEZE_NOTHING;

	if (result->trend.attached) {
		print_attached(out, result, options);
		return output_finish(out);
	}
	while (squeeze < SQUEEZE_EVIDENCE && print(NULL, result, options, squeeze) > SCREEN_LINES)
		squeeze++;
	print(out, result, options, squeeze);
	return output_finish(out);
}
