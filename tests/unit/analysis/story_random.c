#include "analysis/story.h"

#define THREADS 4

static uint32_t pick(unsigned int *seed, uint32_t choices)
{
	return (uint32_t)rand_r(seed) / 16 % choices;
}

static uint64_t pick_extreme(unsigned int *seed)
{
	static const uint64_t values[] = { 0, 1, 4096, INT64_MAX, UINT64_MAX - 1, UINT64_MAX };

	return values[pick(seed, ARRAY_SIZE(values))];
}

static const char *pick_frames(unsigned int *seed)
{
	static const char *const stacks[] = {
		"", "main", "main;malloc", "...;f", "...", "main;f;g"
	};

	return stacks[pick(seed, ARRAY_SIZE(stacks))];
}

/* Each thread's own events are in order, but its wakers need not be running. */
static void add_plausible(struct recording *rec, unsigned int *seed)
{
	for (uint32_t tid = MAIN; tid < MAIN + THREADS; tid++) {
		double ms = tid == MAIN ? -9.0 : pick(seed, 20);

		if (tid != MAIN)
			spawn(rec, MAIN + pick(seed, tid - MAIN), tid, ms);
		while (ms < 60) {
			double from_ms = ms + pick(seed, 1500000) / 1e6;
			uint32_t waker = pick(seed, 2) ? MAIN + pick(seed, THREADS)
						       : pick(seed, 2) * STRANGER;
			struct rec_event *sample =
				add_event(rec, REC_SAMPLE, tid, (ms + from_ms) / 2);

			sample->detail = pick(seed, 3);
			sample->stack = add_stack(rec, pick_frames(seed));
			ms = from_ms + pick(seed, 4000000) / 1e6;
			waits(rec, tid, from_ms, ms, pick(seed, 2) ? REC_OFF_SLEEP : pick(seed, 4),
			      POLL, waker);
		}
	}
}

static void add_nonsense(struct recording *rec, unsigned int *seed)
{
	for (uint32_t left = pick(seed, 300); left; left--) {
		enum rec_event_type type = 1 + pick(seed, REC_EVENT_TYPES - 1);
		struct rec_event *event =
			add_event(rec, type, MAIN + pick(seed, THREADS), pick(seed, 80) - 15.0);

		event->detail = pick(seed, type == REC_SWITCH_OUT ? 4 : 3);
		event->other = pick(seed, 5) ? MAIN + pick(seed, THREADS + 1) : 0;
		event->value = type == REC_GAP ? at_ns(pick(seed, 70)) : MAIN;
		event->stack = add_stack(rec, pick_frames(seed));
		if (!pick(seed, 30))
			event->value = pick_extreme(seed);
		if (!pick(seed, 30))
			event->time_ns = pick_extreme(seed);
	}
	array_for_each(mark, &rec->marks) {
		mark->tid = MAIN + pick(seed, THREADS + 1);
		mark->minor_faults = pick_extreme(seed);
		mark->rss = (struct rec_rss){ pick_extreme(seed), pick_extreme(seed),
					      pick_extreme(seed), pick_extreme(seed),
					      pick_extreme(seed), pick_extreme(seed) };
		if (!pick(seed, 8))
			mark->time_ns = pick_extreme(seed);
	}
	rec->outcome.lost[pick(seed, REC_LOSS_CAUSES)] = pick_extreme(seed);
	if (!pick(seed, 5))
		rec->outcome = (struct rec_outcome){ 0 };
}

/* Mostly at the times of the events that they explain. */
static void add_accesses(struct recording *rec, unsigned int *seed)
{
	static const char *const paths[] = { "/lib/a.so", "/b.qml", "/c", "" };

	rec->setup.has_accesses = 1;
	for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
		array_push(&rec->files, (struct rec_file){ recording_string(rec, paths[i]),
							   pick(seed, REC_FILE_GONE + 1) });
	array_for_each(event, &rec->events) {
		struct rec_access access = { .time_ns = event->time_ns, .tid = event->tid };

		access.kind = pick(seed, REC_ACCESS_REQUEST + 1);
		if (event->type == REC_SWITCH_OUT && pick(seed, 4))
			access.kind = REC_ACCESS_WAIT;
		access.value = pick(seed, 4) ? event->value : pick_extreme(seed);
		access.offset = pick_extreme(seed);
		access.file = pick(seed, rec->files.count);
		access.part = pick(seed, REC_PART_LOOKUP + 1);
		array_push(&rec->accesses, access);
	}
}

static void add_follow(struct recording *rec, unsigned int *seed, bool nonsense)
{
	story_follow(rec, 50, 1000);
	rec->follow.end = pick(seed, REC_FOLLOW_INTERRUPTED + 1);
	for (uint32_t left = pick(seed, 40); left; left--) {
		struct rec_memory_point *point =
			add_point(rec, pick(seed, 1100), 2000 + pick(seed, 90000));

		point->pss_kb = nonsense ? pick_extreme(seed) : 1500;
		if (nonsense && !pick(seed, 5))
			point->time_ns = pick_extreme(seed);
		if (nonsense && !pick(seed, 5))
			point->rss.anon_kb = pick_extreme(seed);
	}
	if (nonsense && !pick(seed, 3)) {
		rec->follow.origin_ns = pick_extreme(seed);
		rec->follow.mark_ns = pick_extreme(seed);
		rec->follow.asked_ns = pick_extreme(seed);
	}
}

struct recording *story_random(unsigned int seed)
{
	struct recording *rec = story_new();
	bool nonsense = seed % 2;
	double end_ms = 30 + pick(&seed, 20000000) / 1e6;

	if (pick(&seed, 4))
		story_end(rec, MAIN + pick(&seed, THREADS), end_ms);
	else
		story_stop(rec, REC_END_EXIT + pick(&seed, 4), end_ms);
	if (!pick(&seed, 5))
		rec->outcome.allocator_name = 0;
	if (!pick(&seed, 5))
		rec->setup.sample_period_ns = 0;
	if (!nonsense || pick(&seed, 2))
		add_plausible(rec, &seed);
	if (nonsense)
		add_nonsense(rec, &seed);
	if (pick(&seed, 5))
		add_accesses(rec, &seed);
	if (!pick(&seed, 3))
		add_follow(rec, &seed, nonsense);
	return rec;
}
