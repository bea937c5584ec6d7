#include "experiment/subject.h"

#include "base/alloc.h"
#include "base/interrupt.h"
#include "base/log.h"
#include "base/program.h"
#include "base/status.h"
#include "base/text.h"
#include "experiment/cold.h"
#include "experiment/preload.h"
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

static int prepare_launch(struct subject *subject)
{
	const struct setup *setup = subject->setup;

	for (char **variable = environ; *variable; variable++)
		strv_add(&subject->environment, *variable);

	int r = user_find(setup->user, &subject->user, &subject->environment);

	array_for_each(assignment, &setup->environment)
		strv_put(&subject->environment, *assignment);
	if (r == 0 && setup->allocator)
		r = preload_allocator(setup->allocator, &subject->environment,
				      &subject->allocator_path);
	return r ?: find_program(subject);
}

int subject_new(const struct setup *setup, struct subject **out)
{
	auto_drop(subject) struct subject *subject = xnew(struct subject);

	subject->setup = setup;
	subject->options = (struct capture_options){
		.end = setup->end,
		.sample_hz = setup->sample_hz,
		.will_count = setup->allocs == ALLOCS_AUTO ? setup_can_repeat(setup)
							   : setup->allocs != ALLOCS_OFF,
		.btf_path = setup->btf_path,
	};

	int r = setup->awaited ? 0 : prepare_launch(subject);

	if (r == 0)
		*out = take_ptr(subject);
	return r;
}

void subject_free(struct subject *subject)
{
	if (!subject)
		return;
	capture_free(subject->capture);
	strv_clear(&subject->environment);
	free(subject->user.name);
	free(subject->allocator_path);
	free(subject->path);
	free(subject);
}

int subject_load(struct subject *subject)
{
	return capture_open(&subject->options, &subject->capture);
}

/* Returns 1 if the start is worth repeating. */
static int run_start(struct subject *subject, struct start_plan plan, struct recording *rec,
		     struct rec_writer *writer)
{
	const struct setup *setup = subject->setup;
	struct launch launch = { .path = subject->path,
				 .argv = &setup->command,
				 .environment = &subject->environment,
				 .user = &subject->user,
				 .output = plan.timed ? setup->output : OUTPUT_DISCARD,
				 .keep_running = setup->keep_running };
	auto_drop(start) struct start *start = NULL;

	plan.launch = setup->awaited ? NULL : &launch;
	plan.awaited = setup->awaited;

	int r = start_new(subject->capture, &plan, rec, &start);

	r = r ?: cold_prepare(setup->cold, start_expected_files(start), rec) ?: start_run(start, writer);
	if (r < 0)
		return r;
	if (setup->allocator)
		preload_verify(setup->allocator, subject->allocator_path, rec);
	return start_worth_repeating(start) && setup_can_repeat(setup) && !interrupt_signal();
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

	for (int repeats = 0;; repeats++) {
		auto_drop(recording) struct recording *rec = recording_new();
		auto_drop(rec_writer) struct rec_writer *writer =
			fd < 0 ? NULL : rec_writer_new(fd);
		int r = run_start(subject, plan, rec, writer);

		if (r < 0)
			return r;
		if (r == 0 || repeats == MAX_REPEATS) {
			if (wants_counts && !plan.counted)
				warn_cannot_count(rec);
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
		recording_warn(timed, "allocs-not-counted",
			       "Allocations were not counted: the counting start did not reach the "
			       "end mark as the timed one had. --allocs off leaves it out.");
	} else if (counted->allocs.present) {
		recording_adopt_allocs(timed, counted);
	} else {
		array_for_each(warning, &counted->warnings)
			recording_warn(timed, recording_text(counted, warning->code), "%s",
				       recording_text(counted, warning->message));
	}
}
