#include "experiment/trial.h"

#include "base/interrupt.h"
#include "base/log.h"
#include "experiment/cold.h"
#include "experiment/fresh_caches.h"
#include "experiment/preload.h"
#include "experiment/prepare.h"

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

int trial_run(struct trial *trial, struct subject *subject, struct recording *rec,
	      struct rec_writer *writer)
{
	const struct setup *setup = subject->setup;
	struct start_plan *plan = &trial->plan;
	uint64_t prefetched_bytes = 0;
	int r = check_interrupt();

	trial->launch = (struct launch){ .path = subject->path,
					 .argv = &setup->command,
					 .environment = &trial->environment,
					 .user = &subject->user,
					 .output = plan->timed ? setup->output : OUTPUT_DISCARD,
					 .keep_running = setup->keep_running };
	plan->launch = setup->awaited ? NULL : &trial->launch;
	plan->awaited = setup->awaited;
	plan->tracked = plan->counted && subject->options.will_track;
	plan->follow.interval_ns = setup->interval_ns;
	strv_add_all(&trial->environment, &subject->environment);
	rec->setup.fresh_caches = setup->fresh_caches;
	if (r == 0 && setup->prepare)
		r = prepare_run(setup->prepare, &subject->user, &subject->own_environment);
	if (r == 0 && setup->fresh_caches)
		r = fresh_caches_new(&subject->user, &trial->environment, setup->keep_running,
				     &trial->caches);
	r = r ?: check_interrupt() ?: start_new(subject->capture, plan, rec, &trial->start) ?: check_interrupt();
	if (r == 0 && !plan->opened_files)
		r = make_cold(subject, trial->start, rec);
	if (r == 0 && plan->timed && subject->prefetch)
		prefetched_bytes = read_ahead(subject->prefetch, rec);
	r = r ?: check_interrupt() ?: start_run(trial->start, writer);
	if (r < 0)
		return r;
	if (plan->timed)
		cold_confirm(rec, prefetched_bytes);
	if (setup->allocator)
		preload_verify(setup->allocator, subject->allocator_path, rec);
	return start_worth_repeating(trial->start) && setup_can_repeat(setup) &&
	       !interrupt_signal();
}

void trial_clear(struct trial *trial)
{
	/* First, so that the program has ended when its caches are removed. */
	start_free(trial->start);
	fresh_caches_free(trial->caches);
	strv_clear(&trial->environment);
}
