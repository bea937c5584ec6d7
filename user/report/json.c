#include "report/json.h"

#include <jansson.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/names.h"
#include "report/output.h"

#define SCHEMA 1

/* These two take over `value`. With valid UTF-8, jansson fails only for lack of memory. */
static void put(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value) < 0)
		out_of_memory();
}

static void append(json_t *list, json_t *value)
{
	if (json_array_append_new(list, value) < 0)
		out_of_memory();
}

static json_t *text(const char *string)
{
	auto_free char *valid = string ? text_utf8(string) : NULL;

	return valid ? json_string(valid) : json_null();
}

static json_int_t clamp(uint64_t figure)
{
	return (json_int_t)MIN(figure, (uint64_t)INT64_MAX);
}

static json_t *count(uint64_t figure)
{
	return is_known(figure) ? json_integer(clamp(figure)) : json_null();
}

static json_t *us_as_ms(uint64_t time_us)
{
	return is_known(time_us) ? json_real((double)time_us / 1000) : json_null();
}

static json_t *ms(uint64_t time_ns)
{
	return us_as_ms(round_to_us(time_ns));
}

static json_t *share(uint64_t part, uint64_t whole)
{
	if (!is_known(part) || !is_known(whole) || !whole)
		return json_null();
	return json_real((double)part / (double)whole);
}

static json_t *process_json(const struct result *result)
{
	json_t *process = json_object(), *argv = json_array();

	array_for_each(argument, &result->argv)
		append(argv, text(*argument));
	put(process, "pid", count(result->pid));
	put(process, "exe", text(result->exe));
	put(process, "argv", argv);
	return process;
}

static json_t *setup_json(const struct result *result)
{
	static const char *const colds[] = { [COLD_ALL] = "all", [COLD_FILES] = "files" };
	json_t *setup = json_object();

	put(setup, "name", text(result->name));
	put(setup, "launched", json_boolean(result->launched));
	put(setup, "cold", text(colds[result->cold]));
	put(setup, "fresh_caches", json_boolean(result->fresh_caches));
	put(setup, "until", text(end_reason_name(result->until)));
	put(setup, "until_symbol", text(result->until_symbol));
	put(setup, "sample_period_ms", ms(result->sample_period_ns ?: RESULT_UNKNOWN));
	put(setup, "unix_time_s", count(result->unix_time_s));
	put(setup, "tool_version", text(result->tool_version));
	put(setup, "kernel", text(result->kernel));
	put(setup, "machine", text(result->machine));
	return setup;
}

static json_t *stack_json(const struct result *result, uint32_t stack)
{
	json_t *frames = stack ? json_array() : json_null();

	for (uint32_t id = stack; id; id = result->stacks.items[id].parent) {
		auto_free char *label =
			frame_label(&result->frames.items[result->stacks.items[id].frame]);

		append(frames, text(label));
	}
	return frames;
}

static json_t *end_json(const struct result *result)
{
	json_t *end = json_object();

	put(end, "reason", text(end_reason_name(result->end_reason)));
	put(end, "reached", json_boolean(result->reached_end));
	put(end, "status", count(result->exit_status));
	put(end, "signal", count(result->signal));
	put(end, "crash_stack", stack_json(result, result->crash_stack));
	return end;
}

/* An object of two members. */
static json_t *pair(const char *first_key, json_t *first, const char *second_key, json_t *second)
{
	json_t *object = json_object();

	put(object, first_key, first);
	put(object, second_key, second);
	return object;
}

static json_t *interval_json(const struct result_interval *interval)
{
	if (!is_known(interval->low_ns))
		return json_null();

	json_t *ends = json_array();
	uint64_t high_us = interval->high_ns / 1000 + (interval->high_ns % 1000 != 0);

	/* Outwards, so that it still holds the rounded figure. */
	append(ends, us_as_ms(interval->low_ns / 1000));
	append(ends, us_as_ms(high_us));
	return ends;
}

static json_t *phase_json(const struct result_phase *phase)
{
	json_t *object = json_object(), *budget = json_object(), *intervals = json_object();
	json_t *io = pair("read_bytes", count(phase->read_bytes), "requests",
			  count(phase->read_requests));

	for (enum bucket bucket = 0; bucket < BUCKETS; bucket++)
		put(budget, bucket_name(bucket), us_as_ms(phase_budget_us(phase, bucket)));
	for (enum bucket bucket = BUCKET_ALLOC; bucket <= BUCKET_CPU; bucket++)
		put(intervals, bucket_name(bucket), interval_json(&phase->budget_ci[bucket]));
	put(io, "files", json_null());

	put(object, "ms", ms(phase->latency_ns));
	put(object, "observed_ms", ms(phase->observed_ns));
	put(object, "io_wait_share",
	    share(phase_budget_us(phase, BUCKET_IO_WAIT), round_to_us(phase->latency_ns)));
	put(object, "budget_ms", budget);
	put(object, "budget_ci_ms", intervals);
	put(object, "path_samples", count(phase->path_samples));
	put(object, "off_path_ms",
	    pair("cpu", ms(phase->off_path_cpu_ns), "io_wait", ms(phase->off_path_io_wait_ns)));
	put(object, "io", io);
	put(object, "faults",
	    pair("minor", count(phase->minor_faults), "major", count(phase->major_faults)));
	return object;
}

static json_t *rss_parts_json(const struct result_rss *rss)
{
	json_t *parts = json_object();

	put(parts, "total", count(rss->total_kb));
	put(parts, "brk_heap", count(rss->brk_heap_kb));
	put(parts, "anon", count(rss->anon_kb));
	put(parts, "stack", count(rss->stack_kb));
	put(parts, "file", count(rss->file_kb));
	put(parts, "shmem", count(rss->shmem_kb));
	return parts;
}

static json_t *rss_json(const struct result *result)
{
	uint64_t before_kb = result->rss_at_main.total_kb, after_kb = result->rss_at_end.total_kb;
	json_t *rss = pair("at_main", rss_parts_json(&result->rss_at_main), "at_end",
			   rss_parts_json(&result->rss_at_end));

	put(rss, "growth",
	    is_known(before_kb) && is_known(after_kb)
		    ? json_integer(clamp(after_kb) - clamp(before_kb))
		    : json_null());
	put(rss, "peak", count(result->rss_peak_kb));
	return rss;
}

static json_t *size_classes_json(const struct result_allocs *allocs)
{
	json_t *classes = json_array();

	for (int i = 0; i < RESULT_SIZE_CLASSES; i++) {
		const struct result_size_class *class = &allocs->classes[i];
		json_t *item =
			pair("max_bytes", count(class->max_bytes), "calls", count(class->calls));

		put(item, "bytes", count(class->bytes));
		append(classes, item);
	}
	return classes;
}

static json_t *allocs_json(const struct result_allocs *allocs)
{
	json_t *object = pair("calls", count(allocs->calls), "frees", count(allocs->frees));
	bool counted = allocs->counted;

	put(object, "bytes", count(allocs->bytes));
	put(object, "live_bytes", json_null());
	put(object, "complete", counted ? json_boolean(allocs->complete) : json_null());
	put(object, "second_start", counted ? json_boolean(allocs->second_start) : json_null());
	put(object, "size_classes", counted ? size_classes_json(allocs) : json_null());
	return object;
}

static json_t *threads_json(const struct result *result)
{
	json_t *threads = result->reached_main ? json_array() : json_null();

	array_for_each(thread, &result->threads) {
		if (!thread->measured)
			continue;

		json_t *item = pair("tid", count(thread->tid), "name", text(thread->name));

		put(item, "cpu_ms", ms(thread->cpu_ns));
		put(item, "io_wait_ms", ms(thread->io_wait_ns));
		put(item, "path_ms", ms(thread->path_ns));
		append(threads, item);
	}
	return threads;
}

static json_t *quality_json(const struct result *result)
{
	json_t *quality = json_object(), *lost = json_object(), *warnings = json_array();

	for (enum loss_cause cause = 0; cause < LOSS_CAUSES; cause++)
		put(lost, loss_cause_name(cause), count(result->lost[cause]));
	array_for_each(warning, &result->warnings)
		append(warnings,
		       pair("code", text(warning->code), "message", text(warning->message)));

	put(quality, "perturbed", json_boolean(result->perturbed));
	put(quality, "incomplete", json_boolean(result->incomplete));
	put(quality, "samples", count(result->samples));
	put(quality, "complete_stack_share", share(result->complete_stacks, result->samples));
	put(quality, "lost_events", count(result->lost_events));
	put(quality, "lost_by_cause", lost);
	put(quality, "warnings", warnings);
	return quality;
}

int report_json(FILE *out, const struct result *result)
{
	json_auto_t *root = json_object();

	put(root, "schema", json_integer(SCHEMA));
	put(root, "process", process_json(result));
	put(root, "setup", setup_json(result));
	put(root, "end", end_json(result));
	put(root, "allocator",
	    pair("name", text(result->allocator_name), "path", text(result->allocator_path)));
	put(root, "total_ms", ms(result->total_ns));
	put(root, "wrappers_ms", ms(result->wrappers_ns));
	put(root, "before_main", phase_json(&result->before_main));
	put(root, "startup", phase_json(&result->startup));
	put(root, "rss_kb", rss_json(result));
	put(root, "allocs", allocs_json(&result->allocs));
	put(root, "threads", threads_json(result));
	put(root, "quality", quality_json(result));

	if (json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) < 0)
		return negative_errno();
	fputc('\n', out);
	return output_finish(out);
}
