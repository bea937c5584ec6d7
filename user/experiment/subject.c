#include "experiment/subject.h"

#include "base/alloc.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/program.h"
#include "base/status.h"
#include "base/text.h"
#include "experiment/cold.h"
#include "experiment/fresh_caches.h"
#include "experiment/preload.h"
#include "experiment/prepare.h"
#include "experiment/user.h"

/* Probes on every allocation can slow a start manyfold. */
#define COUNTING_TIME_FACTOR 20
/* A late main() and a late end mark can take a start each to be learnt. */
#define MAX_REPEATS 2

static int find_program(struct subject *subject)
{
	const char *name = subject->setup->command.items[0];
	int r = program_find(name, strv_get(&subject->environment, "PATH"), &subject->path);

	if (r == -ENOENT)
		return log_error(ERROR_NOT_FOUND, "%s: command not found. %s", name,
				 strchr(name, '/') ? "Check the path."
						   : "Give its path: sudo has a PATH of its own.");
	if (r < 0)
		return log_error(ERROR_NOT_EXECUTABLE, "cannot run %s: %s", name,
				 r == -EISDIR ? "it is a directory. Name the program in it."
					      : "it is not executable. Try `chmod +x`.");
	return 0;
}

static int resolve_setup(struct subject *subject)
{
	const struct setup *setup = subject->setup;

	int r = user_find(setup->user, &subject->user, &subject->environment);

	array_for_each(assignment, &setup->environment)
		strv_put(&subject->environment, *assignment);
	strv_add_all(&subject->own_environment, &subject->environment);
	if (r == 0 && setup->allocator)
		r = preload_allocator(setup->allocator, &subject->environment,
				      &subject->allocator_path);
	if (r == 0 && setup->prefetch)
		r = prefetch_load(setup->prefetch, &subject->prefetch);
	return r < 0 || setup->awaited ? r : find_program(subject);
}

int subject_new(const struct setup *setup, struct subject **out)
{
	auto_drop(subject) struct subject *subject = xnew(struct subject);

	subject->setup = setup;
	subject->options = (struct capture_options){
		.end = setup->end,
		.marks = setup->marks,
		.sample_hz = setup->sample_hz,
		.will_count = setup->allocs == ALLOCS_AUTO ? setup_can_repeat(setup)
							   : setup->allocs != ALLOCS_OFF,
		.will_track = setup->allocs == ALLOCS_TRACK,
		.track_blocks = setup->track_blocks,
		.will_list_files = setup->cold == REC_COLD_FILES && setup_can_repeat(setup),
		.btf_path = setup->btf_path,
	};

	for (char **variable = environ; *variable; variable++)
		strv_add(&subject->environment, *variable);

	int r = resolve_setup(subject);

	if (r == 0)
		*out = take_ptr(subject);
	return r;
}

void subject_free(struct subject *subject)
{
	if (!subject)
		return;
	if (subject->owns_capture)
		capture_free(subject->capture);
	strv_clear(&subject->opened_files);
	strv_clear(&subject->own_environment);
	strv_clear(&subject->environment);
	prefetch_free(subject->prefetch);
	free(subject->user.name);
	free(subject->allocator_path);
	free(subject->path);
	free(subject);
}

static bool same_text(const char *a, const char *b)
{
	return a && b ? streq(a, b) : a == b;
}

static bool same_mark(const struct end_mark *a, const struct end_mark *b)
{
	return a->until == b->until && same_text(a->file, b->file) &&
	       same_text(a->symbol, b->symbol);
}

static bool same_marks(const struct user_marks *a, const struct user_marks *b)
{
	for (size_t i = 0; i < MIN(a->count, b->count); i++)
		if (!same_mark(&a->items[i], &b->items[i]))
			return false;
	return a->count == b->count;
}

static bool can_share(const struct capture_options *a, const struct capture_options *b)
{
	return same_mark(&a->end, &b->end) && same_marks(&a->marks, &b->marks) &&
	       a->sample_hz == b->sample_hz && a->will_count == b->will_count &&
	       a->will_track == b->will_track && a->track_blocks == b->track_blocks &&
	       a->will_list_files == b->will_list_files && same_text(a->btf_path, b->btf_path);
}

int subject_load(struct subject *subject, const struct subject *other)
{
	subject->owns_capture = !other || !can_share(&subject->options, &other->options);
	if (subject->owns_capture)
		return capture_open(&subject->options, &subject->capture);
	subject->capture = other->capture;
	return 0;
}

static int make_cold(const struct subject *subject, const struct start *start,
		     struct recording *rec)
{
	auto_strv struct strv files = {};

	strv_add_all(&files, start_expected_files(start));
	array_for_each(path, &subject->opened_files)
		strv_add_new(&files, *path);
	/* Even those that the program never opens, or reading them would cost nothing. */
	if (subject->prefetch && subject->setup->cold == REC_COLD_FILES)
		array_for_each(file, &subject->prefetch->files)
			cold_evict(file->path);
	return cold_prepare(subject->setup->cold, &files, rec);
}

/* Returns how many bytes came from storage. */
static uint64_t read_ahead(const struct prefetch *prefetch, struct recording *rec)
{
	struct prefetch_outcome outcome = prefetch_run(prefetch);
	auto_free char *warning = outcome.warning;

	rec->setup.prefetch = outcome.figures;
	rec->setup.prefetch.list = recording_string(rec, prefetch->path);
	if (warning)
		recording_warn(rec, prefetch->files.count ? "prefetch-skipped" : "prefetch-empty",
			       "%s", warning);
	return outcome.storage_bytes;
}

static int check_interrupt(void)
{
	return interrupt_signal() ? -EINTR : 0;
}

/* Returns 1 if the start is worth repeating, and -EINTR, unlogged, if a signal came before it. */
static int run_start(struct subject *subject, struct start_plan plan, struct recording *rec,
		     struct rec_writer *writer)
{
	const struct setup *setup = subject->setup;
	auto_strv struct strv environment = {};
	struct launch launch = { .path = subject->path,
				 .argv = &setup->command,
				 .environment = &environment,
				 .user = &subject->user,
				 .output = plan.timed ? setup->output : OUTPUT_DISCARD,
				 .keep_running = setup->keep_running };
	/* Declared first, so that the program has ended when its caches are removed. */
	auto_drop(fresh_caches) struct fresh_caches *caches = NULL;
	auto_drop(start) struct start *start = NULL;
	uint64_t prefetched_bytes = 0;
	int r = check_interrupt();

	plan.launch = setup->awaited ? NULL : &launch;
	plan.awaited = setup->awaited;
	plan.tracked = plan.counted && subject->options.will_track;
	strv_add_all(&environment, &subject->environment);
	rec->setup.fresh_caches = setup->fresh_caches;
	if (r == 0 && setup->prepare)
		r = prepare_run(setup->prepare, &subject->user, &subject->own_environment);
	if (r == 0 && setup->fresh_caches)
		r = fresh_caches_new(&subject->user, &environment, setup->keep_running, &caches);
	r = r ?: check_interrupt() ?: start_new(subject->capture, &plan, rec, &start) ?: check_interrupt();
	if (r == 0 && !plan.opened_files)
		r = make_cold(subject, start, rec);
	if (r == 0 && plan.timed && subject->prefetch)
		prefetched_bytes = read_ahead(subject->prefetch, rec);
	r = r ?: check_interrupt() ?: start_run(start, writer);
	if (r < 0)
		return r;
	if (plan.timed)
		cold_confirm(rec, prefetched_bytes);
	if (setup->allocator)
		preload_verify(setup->allocator, subject->allocator_path, rec);
	return start_worth_repeating(start) && setup_can_repeat(setup) && !interrupt_signal();
}

/* Only a start can tell which plugins, QML files and images are the program's. */
static int rehearse(struct subject *subject)
{
	auto_drop(recording) struct recording *rec = recording_new();

	if (!subject->options.will_list_files || subject->rehearsed)
		return 0;
	subject->rehearsed = true;
	log_info("a rehearsal start first, to learn which files --cold=files must evict");

	int r = run_start(subject,
			  (struct start_plan){ .timeout_ns = subject->setup->timeout_ns,
					       .opened_files = &subject->opened_files },
			  rec, NULL);

	return MIN(r, 0);
}

static void warn_cannot_count(struct recording *rec)
{
	recording_warn(rec, "allocs-not-counted",
		       "Allocations were not counted: that needs BPF cookies, which came in Linux "
		       "5.15. Their time is measured all the same.");
}

int subject_time(struct subject *subject, int fd, struct rec_writer **writer_out,
		 struct recording **rec_out)
{
	bool wants_counts = subject->options.will_count && !setup_can_repeat(subject->setup);
	struct start_plan plan = { .timeout_ns = subject->setup->timeout_ns,
				   .timed = true,
				   .counted = wants_counts && capture_can_count(subject->capture) };

	int r = rehearse(subject);

	for (int repeats = 0; r >= 0; repeats++) {
		auto_drop(recording) struct recording *rec = recording_new();
		auto_drop(rec_writer) struct rec_writer *writer =
			fd < 0 ? NULL : rec_writer_new(fd);

		r = run_start(subject, plan, rec, writer);
		if (r < 0)
			return r;
		if (r == 0 || repeats == MAX_REPEATS) {
			if (wants_counts && !plan.counted)
				warn_cannot_count(rec);
			if (subject->setup->cold == REC_COLD_FILES && !subject->rehearsed)
				recording_warn(
					rec, "not-cold",
					"Without a rehearsal start, --cold=files evicted only the "
					"program and the libraries that it links. Use --cold.");
			if (writer)
				*writer_out = take_ptr(writer);
			*rec_out = take_ptr(rec);
			return 0;
		}
		log_info("a probe came too late in a file that could not be foreseen; starting "
			 "again with it in place");
		if (fd >= 0 && (ftruncate(fd, 0) < 0 || lseek(fd, 0, SEEK_SET) < 0))
			return log_error(negative_errno(), "cannot rewrite the recording: %m.");
	}
	return r;
}

bool subject_wants_counts(const struct subject *subject, const struct recording *timed)
{
	return subject->options.will_count && setup_can_repeat(subject->setup) &&
	       !interrupt_signal() &&
	       recording_find_mark(timed, timed->outcome.image, REC_MARK_MAIN) &&
	       recording_find_mark(timed, timed->outcome.image, REC_MARK_END);
}

static bool same_allocator(const struct recording *a, const struct recording *b)
{
	return streq(recording_text(a, a->outcome.allocator_path),
		     recording_text(b, b->outcome.allocator_path));
}

void subject_count(struct subject *subject, struct recording *timed)
{
	uint64_t took_ns = timed->outcome.end_ns - timed->outcome.launch_ns;
	struct start_plan plan = {
		.timeout_ns = MAX(subject->setup->timeout_ns, COUNTING_TIME_FACTOR * took_ns),
		.counted = true,
	};
	auto_drop(recording) struct recording *counted = recording_new();

	if (!capture_can_count(subject->capture)) {
		warn_cannot_count(timed);
	} else if (run_start(subject, plan, counted, NULL) < 0 ||
		   !recording_find_mark(counted, counted->outcome.image, REC_MARK_END) ||
		   !same_allocator(timed, counted)) {
		recording_warn(
			timed, "allocs-not-counted",
			interrupt_signal()
				? "Allocations were not counted: the counting start was "
				  "interrupted."
				: "Allocations were not counted: the counting start did not reach "
				  "the end mark as the timed one had. --allocs off leaves it out.");
	} else if (counted->allocs.present) {
		recording_adopt_allocs(timed, counted);
	} else {
		array_for_each(warning, &counted->warnings)
			recording_warn(timed, recording_text(counted, warning->code), "%s",
				       recording_text(counted, warning->message));
	}
}
