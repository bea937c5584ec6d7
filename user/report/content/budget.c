#include "report/content/budget.h"

#include "base/alloc.h"
#include "base/duration.h"
#include "base/text.h"
#include "report/content/names.h"

/* A bucket, activity, file or wait is notable if it takes one part in this many of its phase. */
#define NOTABLE_PARTS 20

static bool is_notable(const struct result_phase *phase, uint64_t time_ns)
{
	return time_ns >= MAX(NS_PER_MS, phase->observed_ns / NOTABLE_PARTS);
}

/* Samples divide the time on a CPU into three buckets. This says how well, or why they did not. */
static void note_estimate(struct budget_row *row, const struct result *result,
			  const struct result_phase *phase)
{
	const struct result_interval *interval = &phase->budget_ci[row->bucket];

	if (is_known(interval->low_ns))
		say(&row->note, "95%%: %s to %s", format_ms(interval->low_ns).text,
		    format_ms(interval->high_ns).text);
	else if (row->bucket == BUCKET_ALLOC || !*row->time.text)
		say(&row->note, "in CPU: %s",
		    !result->sample_period_ns ? "sampling was off"
		    : phase->path_samples     ? "its code is unknown"
					      : "no samples");
}

static void write_note(struct budget_row *row, const struct result *result,
		       const struct result_phase *phase, enum medium medium)
{
	enum bucket bucket = row->bucket;
	/* With so few samples, the interval tells more than the count, and a line has room for one.
	 */
	bool is_rough =
		medium != FOR_PAGE && bucket == BUCKET_PAGE_FAULT && result_is_light(result);

	if (bucket == BUCKET_ALLOC || is_rough ||
	    (medium == FOR_PAGE && (bucket == BUCKET_PAGE_FAULT || bucket == BUCKET_CPU)))
		note_estimate(row, result, phase);
	if (bucket == BUCKET_IO_WAIT && is_known(phase->read_requests) && phase->read_requests)
		say(&row->note, "%s in %s", format_bytes(phase->read_bytes).text,
		    format_counted(phase->read_requests, "read").text);
	if (bucket == BUCKET_PAGE_FAULT && !is_rough && is_known(phase->minor_faults) &&
	    is_known(phase->major_faults))
		say(&row->note, "%s%s (%s major)", row->note.phrases.count ? "; " : "",
		    format_count(add_capped(phase->minor_faults, phase->major_faults)).text,
		    format_count(phase->major_faults).text);
}

/* Compares two indices into a list of times: the longest comes first, and unknown ones last. */
static int by_time(const void *left, const void *right, void *list)
{
	const uint64_t *times_ns = list;
	int a = *(const int *)left, b = *(const int *)right;

	/* Adding 1 wraps an unknown time around to 0. */
	return ORDER(times_ns[b] + 1, times_ns[a] + 1) ?: a - b;
}

static void rank_by_time(int *order, const uint64_t *times_ns, int count)
{
	for (int i = 0; i < count; i++)
		order[i] = i;
	qsort_r(order, count, sizeof(*order), by_time, (void *)times_ns);
}

/* Takes a finding's time in the phase away from the activities, and returns it. */
static uint64_t take_finding(uint64_t *activities_ns, const struct result_finding *finding,
			     const struct result_phase *phase)
{
	uint64_t sum_ns = 0;

	array_for_each(entry, &finding->wall.entries) {
		enum activity activity = activity_of_stack(&phase->activities, entry->stack);

		if (entry->time_ns < phase->start_ns || entry->time_ns >= phase_end_ns(phase))
			continue;
		if (entry->bucket != BUCKET_RUN_QUEUE)
			activities_ns[activity] = less(activities_ns[activity], entry->weight);
		sum_ns += entry->weight;
	}
	return sum_ns;
}

/* The findings' time goes by their names, so that this line cannot contradict them. */
static void add_activities(struct content_lines *lines, const struct result_findings *findings,
			   const struct result_phase *phase)
{
	enum {
		CAUSES = ACTIVITIES + MAX_FINDINGS
	};
	struct sentence *list = &line_new(lines, "Mostly", LINE_LIST)->text;
	const char *titles[CAUSES] = {};
	uint64_t times_ns[CAUSES] = {};
	int order[CAUSES];

	for (int i = 0; i < ACTIVITIES; i++) {
		const struct result_activity *activity = &phase->activities.of[i];

		titles[i] = i == ACTIVITY_OWN_CODE && phase->crosses ? "the processes' own code"
								     : activity_words[i].title;
		/* Waiting for a CPU is no fault of what waits. */
		if (i != ACTIVITY_UNCLASSIFIED)
			times_ns[i] = less(or_zero(activity->time_ns),
					   or_zero(activity->budget_ns[BUCKET_RUN_QUEUE]));
	}
	for (size_t i = 0; i < findings->count; i++) {
		titles[ACTIVITIES + i] = findings->list[i].topic;
		times_ns[ACTIVITIES + i] = take_finding(times_ns, &findings->list[i], phase);
		/* The waits within an activity would make it appear twice. */
		for (int j = 0; j < ACTIVITIES; j++)
			if (streq(titles[j], findings->list[i].topic))
				times_ns[j] = 0;
	}
	rank_by_time(order, times_ns, CAUSES);
	for (int i = 0; i < CAUSES && is_notable(phase, times_ns[order[i]]); i++)
		sentence_add_item(list, "%s %.0f%%", titles[order[i]],
				  100 * (double)times_ns[order[i]] / (double)phase->observed_ns);
}

static void add_worst_file(struct content_lines *lines, const struct result_phase *phase,
			   bool after_main)
{
	const struct result_file *file = phase->io.files.items;
	const struct result_file *end = file ? file + phase->io.files.count : NULL;

	/* What has no name is no file to look at. */
	while (file && file < end && file->remainder)
		file++;
	if (file == end || !file->path || !file->io.wait_ns ||
	    !is_notable(phase, phase->budget_ns[BUCKET_IO_WAIT]))
		return;

	auto_free char *words = file_words(file->path);
	struct content_line *line = line_new(lines, "Worst file", LINE_WITH_PATH);

	line->rank = RANK_DETAIL;
	say(&line->text, "%s%s for ", format_ms(file->io.wait_ns).text,
	    after_main ? " after main" : "");
	say(&line->text, "%s", words);
}

static char *describe_wait(const struct result_wait *wait)
{
	const struct wait_cause *cause = &wait->cause;
	const char *process = wait->ender == ENDED_BY_PROCESS ? wait->ender_name : NULL;

	if (cause->kind == WAIT_SLEEP)
		return xstrdup("asleep");
	if (cause->kind == WAIT_UNKNOWN || (cause->kind == WAIT_EVENTS && !cause->timed_out))
		return xasprintf("for %s", process ?: ender_label(wait->ender));

	auto_free char *words = wait_words(cause);
	/* The one that empties a terminal, or passes a message on, is not who is slow. */
	bool names_process = process && cause->kind != WAIT_TERMINAL && cause->kind != WAIT_DBUS;

	return xasprintf("for %s%s%s%s", words, names_process ? ", ended by " : "",
			 names_process ? process : "", cause->timed_out ? ", timed out" : "");
}

static void add_worst_wait(struct content_lines *lines, const struct result *result,
			   const struct result_phase *phase)
{
	array_for_each(wait, &phase->waits.longest) {
		/* Waits for storage are better told by their file. */
		if (wait->ender == ENDED_BY_STORAGE || !is_notable(phase, wait->total_ns))
			continue;

		auto_free char *words = describe_wait(wait);
		auto_free char *site = wait_site(result, wait->cause.stack);
		struct content_line *line = line_add(lines, "Worst wait", TONE_PLAIN, "%s %s",
						     format_ms(wait->total_ns).text, words);

		line->rank = RANK_DETAIL;
		if (wait->count > 1)
			say(&line->text, ", %s times", format_count(wait->count).text);
		if (site)
			say(&line->text, ", in %s", site);
		if (phase->crosses && !result->tracks.threads.items[wait->thread].is_measured)
			say(&line->text, ", by %s",
			    result->threads.items[wait->thread].name ?: "a helper");
		return;
	}
}

static void add_causes(struct content_lines *lines, const struct result *result,
		       const struct result_phase *phase)
{
	if (phase->activities.measured)
		add_activities(lines, &result->findings, phase);
	if (result_is_light(result))
		line_add(lines, NULL, TONE_PLAIN,
			 "For findings, QML lines and allocation counts, leave out --light.");
	if (phase->qml.missed)
		line_add(lines, NULL, TONE_PLAIN, "%s", phase->qml.reason);
	add_worst_file(lines, phase, result->reached_main && !phase->crosses);
	add_worst_wait(lines, result, phase);
	if (is_known(phase->off_path_cpu_ns) &&
	    MAX(phase->off_path_cpu_ns, phase->off_path_io_wait_ns) >= NS_PER_MS)
		line_add(lines, "Off the critical path", TONE_PLAIN, "CPU %s, I/O wait %s",
			 format_ms(phase->off_path_cpu_ns).text,
			 format_ms(phase->off_path_io_wait_ns).text)
			->rank = RANK_DETAIL;
}

void budget_write(struct budget_content *content, const struct result *result,
		  const struct result_phase *phase, enum medium medium)
{
	int order[BUCKETS];

	rank_by_time(order, phase->budget_ns, BUCKETS);
	for (int i = 0; i < BUCKETS; i++) {
		struct budget_row row = { .bucket = order[i] };
		uint64_t time_ns = phase->budget_ns[row.bucket];
		/* The first four buckets are what users ask about, so they show even when empty. */
		bool optional = row.bucket > BUCKET_CPU;

		if (optional && !time_ns)
			continue;
		/* Without a timeline, only the count of page faults is left to tell. */
		if (is_known(phase->observed_ns) && !phase->wall.measured &&
		    (row.bucket != BUCKET_PAGE_FAULT || medium == FOR_PAGE))
			continue;
		if (is_known(time_ns)) {
			row.time = format_ms(time_ns);
			row.share = time_ns ? (double)time_ns / (double)phase->observed_ns : 0;
		}
		row.minor = optional && time_ns < phase->observed_ns / NOTABLE_PARTS;
		write_note(&row, result, phase, medium);
		array_push(&content->rows, row);
	}
	add_causes(&content->causes, result, phase);
}

void budget_clear(struct budget_content *content)
{
	array_for_each(row, &content->rows)
		sentence_clear(&row->note);
	array_free(&content->rows);
	lines_clear(&content->causes);
}
