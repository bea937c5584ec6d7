#include "report/summary.h"

#include <inttypes.h>
#include <math.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/text.h"
#include "report/names.h"
#include "report/output.h"
#include "report/screen.h"
#include "report/terminal.h"

#define BAR_CELLS 20
#define NAME_COLUMNS 24

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

static void print_title(struct screen *screen, const struct result *result)
{
	static const char *const colds[] = {
		[COLD_NONE] = "caches kept",
		[COLD_ALL] = "cold start",
		[COLD_FILES] = "cold files",
	};
	const char *path = result->exe ?: result->name;
	auto_free char *name =
		terminal_fit(path ? path_name(path) : "unknown program", NAME_COLUMNS, SHORTEN_END);

	screen_add(screen, STYLE_BOLD, "%s", name);
	if (is_known(result->pid))
		screen_add(screen, STYLE_PLAIN, " (pid %" PRIu64 ")", result->pid);
	if (result->cold || !result->fresh_caches)
		screen_add(screen, STYLE_PLAIN, "   %s", colds[result->cold]);
	if (result->fresh_caches)
		screen_add(screen, STYLE_PLAIN, "%sfresh caches", result->cold ? ", " : "   ");
	if (result->allocator_name)
		screen_add(screen, STYLE_PLAIN, "   %s malloc", result->allocator_name);
	screen_end_line(screen);
}

static char *describe_goal(const struct result *result)
{
	if (result->until == END_SYMBOL)
		return terminal_fit(result->until_symbol ?: "end mark", NAME_COLUMNS,
				    SHORTEN_START);
	return xstrdup(result->until == END_EXIT ? "exit" : "first frame");
}

static void add_end_cause(struct screen *screen, const struct result *result)
{
	const char *signal = result->signal <= 64 ? sigabbrev_np((int)result->signal) : NULL;

	if (result->end_reason == END_EXIT)
		screen_add(screen, STYLE_BOLD, "exited with status %" PRIu64, result->exit_status);
	else if (signal)
		screen_add(screen, STYLE_BOLD, "killed by SIG%s", signal);
	else if (result->end_reason == END_SIGNAL)
		screen_add(screen, STYLE_BOLD, "killed by signal %" PRIu64, result->signal);
	else if (result->end_reason == END_TIMEOUT)
		screen_add(screen, STYLE_BOLD, "timed out");
	else
		screen_add(screen, STYLE_BOLD, result->incomplete ? "cut off" : "interrupted");
}

static void print_crash_site(struct screen *screen, const struct result *result)
{
	const char *lead = "  in ";

	for (uint32_t id = result->crash_stack; id; id = result->stacks.items[id].parent) {
		auto_free char *label =
			frame_label(&result->frames.items[result->stacks.items[id].frame]);

		screen_add(screen, STYLE_PLAIN, "%s%s", lead, label);
		lead = " < ";
	}
	screen_end_line(screen);
}

static void print_answer(struct screen *screen, const struct result *result)
{
	auto_free char *goal = describe_goal(result);
	uint64_t before_main_ns = result->before_main.latency_ns;

	if (result->reached_end && result->reached_main) {
		screen_add(screen, STYLE_BOLD, "  main to %s   %s", goal,
			   format_ms(result->startup.latency_ns).text);
	} else if (result->reached_end && is_known(result->total_ns)) {
		screen_add(screen, STYLE_BOLD, "  launch to %s   %s", goal,
			   format_ms(result->total_ns).text);
	} else if (result->reached_end) {
		screen_add(screen, STYLE_BOLD, "  reached %s", goal);
	} else {
		screen_add(screen, STYLE_BOLD, "  no %s: ", goal);
		add_end_cause(screen, result);
		if (result->reached_main)
			screen_add(screen, STYLE_BOLD, ", %s after main",
				   format_ms(result->startup.observed_ns).text);
		else if (is_known(result->before_main.observed_ns))
			screen_add(screen, STYLE_BOLD, ", %s after the exec",
				   format_ms(result->before_main.observed_ns).text);
	}

	if (!result->reached_end && (is_known(before_main_ns) || !result->reached_main)) {
		screen_end_line(screen);
		screen_add(screen, STYLE_PLAIN, "  ");
	} else if (is_known(before_main_ns) || !result->reached_main) {
		screen_add(screen, STYLE_PLAIN, "    ");
	}
	if (!result->reached_main) {
		screen_add(screen, STYLE_PLAIN, "(main was not seen)");
	} else if (is_known(before_main_ns)) {
		screen_add(screen, STYLE_PLAIN, "(exec to main %s", format_ms(before_main_ns).text);
		if (result->wrapped && is_known(result->wrappers_ns))
			screen_add(screen, STYLE_PLAIN, ", wrappers %s",
				   format_ms(result->wrappers_ns).text);
		screen_add(screen, STYLE_PLAIN, ")");
	}
	screen_end_line(screen);
	if (result->crash_stack)
		print_crash_site(screen, result);
}

/* The note beside a bucket's bar, or NULL. */
static char *describe_bucket(const struct result *result, const struct result_phase *phase,
			     enum bucket bucket)
{
	const struct result_interval *interval = &phase->budget_ci[bucket];

	if (bucket == BUCKET_IO_WAIT && is_known(phase->read_requests) && phase->read_requests)
		return xasprintf("%s in %s read%s", format_bytes(phase->read_bytes).text,
				 format_count(phase->read_requests).text,
				 plural(phase->read_requests));
	if (bucket == BUCKET_PAGE_FAULT && is_known(phase->minor_faults) &&
	    is_known(phase->major_faults))
		return xasprintf(
			"%s (%s major)",
			format_count(add_capped(phase->minor_faults, phase->major_faults)).text,
			format_count(phase->major_faults).text);
	if (bucket == BUCKET_ALLOC && is_known(interval->low_ns))
		return xasprintf("95%%: %s to %s", format_ms(interval->low_ns).text,
				 format_ms(interval->high_ns).text);
	if (bucket == BUCKET_ALLOC && !result->sample_period_ns)
		return xstrdup("in CPU: sampling was off");
	if (bucket == BUCKET_ALLOC)
		return xstrdup(phase->path_samples ? "in CPU: its code is unknown"
						   : "in CPU: no samples");
	return NULL;
}

static void print_bucket(struct screen *screen, const struct result *result,
			 const struct result_phase *phase, enum bucket bucket, const char *cell)
{
	auto_free char *note = describe_bucket(result, phase, bucket);
	uint64_t time_ns = phase->budget_ns[bucket];
	size_t cells = 0;

	screen_add(screen, STYLE_PLAIN, "  %-13s", bucket_label(bucket));
	if (is_known(time_ns)) {
		double share = time_ns ? (double)time_ns / (double)phase->observed_ns : 0;

		cells = (size_t)lround(share * BAR_CELLS);
		screen_add(screen, STYLE_PLAIN, "%10s %3.0f%%", format_ms(time_ns).text,
			   share * 100);
	} else {
		screen_add(screen, STYLE_PLAIN, "%15s", "not measured");
	}
	if (cells || note)
		screen_add(screen, STYLE_PLAIN, "  ");
	screen_repeat(screen, STYLE_BAR, cell, cells);
	if (note)
		screen_add(screen, STYLE_PLAIN, "%*s%s", (int)(BAR_CELLS - cells + 1), "", note);
	screen_end_line(screen);
}

/* Largest first. The first four buckets are what users ask about, so they show even when empty. */
static void print_budget(struct screen *screen, const struct result *result,
			 const struct result_phase *phase, const char *cell)
{
	bool done[BUCKETS] = { 0 };

	for (int row = 0; row < BUCKETS; row++) {
		enum bucket largest = BUCKETS;

		/* Adding 1 wraps an unknown time around to the end of the list. */
		for (enum bucket bucket = 0; bucket < BUCKETS; bucket++)
			if (!done[bucket] &&
			    (largest == BUCKETS ||
			     phase->budget_ns[bucket] + 1 > phase->budget_ns[largest] + 1))
				largest = bucket;
		done[largest] = true;
		if (largest <= BUCKET_CPU || phase->budget_ns[largest])
			print_bucket(screen, result, phase, largest, cell);
	}
}

static void print_rss(struct screen *screen, const struct result *result)
{
	const struct result_rss *end = &result->rss_at_end;
	uint64_t main_kb = result->rss_at_main.total_kb;
	const struct {
		const char *label;
		uint64_t size_kb;
	} parts[] = {
		{ "brk heap", end->brk_heap_kb },
		{ "anonymous", end->anon_kb },
		{ "files", end->file_kb },
		{ "shared", end->shmem_kb ?: RESULT_UNKNOWN },
	};
	const char *lead = "   ";

	if (!is_known(end->total_kb)) {
		if (is_known(main_kb))
			screen_line(screen, STYLE_PLAIN, "  RSS   %s MB at main",
				    format_mb(main_kb).text);
		return;
	}
	screen_add(screen, STYLE_PLAIN, "  RSS   ");
	if (is_known(main_kb))
		screen_add(screen, STYLE_PLAIN, "%s -> ", format_mb(main_kb).text);
	screen_add(screen, STYLE_PLAIN, "%s MB", format_mb(end->total_kb).text);
	if (!streq(format_mb(result->rss_peak_kb).text, format_mb(end->total_kb).text))
		screen_add(screen, STYLE_PLAIN, " (peak %s)", format_mb(result->rss_peak_kb).text);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (!is_known(parts[i].size_kb))
			continue;
		screen_add(screen, STYLE_PLAIN, "%s%s %s", lead, parts[i].label,
			   format_mb(parts[i].size_kb).text);
		lead = ", ";
	}
	screen_end_line(screen);
}

static void print_allocs(struct screen *screen, const struct result_allocs *allocs)
{
	if (!allocs->counted)
		return;
	screen_line(screen, STYLE_PLAIN, "  Allocations   %s%s call%s, %s, %s free%s%s",
		    allocs->complete ? "" : "at least ", format_count(allocs->calls).text,
		    plural(allocs->calls), format_bytes(allocs->bytes).text,
		    format_count(allocs->frees).text, plural(allocs->frees),
		    allocs->second_start ? " (second start)" : "");
}

static void print_off_path(struct screen *screen, const struct result_phase *phase)
{
	if (MAX(phase->off_path_cpu_ns, phase->off_path_io_wait_ns) >= NS_PER_MS)
		screen_line(screen, STYLE_PLAIN, "  Off the critical path   CPU %s, I/O wait %s",
			    format_ms(phase->off_path_cpu_ns).text,
			    format_ms(phase->off_path_io_wait_ns).text);
}

static void print_cautions(struct screen *screen, const struct result *result)
{
	if (result->perturbed)
		screen_line(screen, STYLE_CAUTION,
			    "  Times are perturbed: allocator probes slowed this start.");
	/* A cut-off recording has no count of its losses. */
	if (result->incomplete)
		screen_line(screen, STYLE_CAUTION,
			    "  The recording is incomplete: it was cut off.");
	else if (result->lost_events)
		screen_line(screen, STYLE_CAUTION, "  The tracer lost %s event%s.",
			    format_count(result->lost_events).text, plural(result->lost_events));
}

int report_summary(FILE *out, const struct result *result, const struct summary_options *options)
{
	const struct result_phase *phase =
		result->reached_main ? &result->startup : &result->before_main;
	struct screen screen = { .out = out, .color = options->color };

	print_title(&screen, result);
	screen.wants_gap = true;
	print_answer(&screen, result);
	print_cautions(&screen, result);
	screen.wants_gap = true;
	if (is_known(phase->observed_ns))
		print_budget(&screen, result, phase, options->unicode ? "\u2588" : "#");
	screen.wants_gap = true;
	print_rss(&screen, result);
	print_allocs(&screen, &result->allocs);
	if (is_known(phase->observed_ns))
		print_off_path(&screen, phase);
	screen.wants_gap = true;
	if (options->count_command && !result->allocs.counted) {
		screen_line(&screen, STYLE_PLAIN,
			    "  For exact allocation counts, in a slower start:");
		screen_command(&screen, options->count_command);
	}
	if (options->folder)
		screen_folder(&screen, options->folder, "report.json");
	return output_finish(out);
}
