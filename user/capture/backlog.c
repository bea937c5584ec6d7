#include "capture/backlog.h"

#include <sys/mman.h>

#include "base/hash.h"
#include "capture/images.h"
#include "capture/marks/measured.h"

#define BACKLOG_BYTES (8 << 20)
/* Once the work has begun there is no gain in waiting, and the ring must last for each batch. */
#define LATER_BYTES (2 << 20)
/* More than an ordinary start has. Up to then nothing is named, since that reads the disk. */
#define KEPT_ACCESSES 40000
#define KEPT_THREADS 4000
#define KEPT_ALLOCS 50000
/* Beyond so many stacks in memory, each further step halves the allocation samples that are kept.
 */
#define UNTHINNED_STACKS 200000
#define THINNING_STEP 25000
#define RELEASE_BYTES (1 << 20)

_Static_assert((int)OFF_STOPPED == REC_OFF_STOPPED && (int)WAKER_STORAGE == REC_WAKER_STORAGE &&
		       (int)CPU_PAGE_FAULT == REC_CPU_PAGE_FAULT && NO_SYSCALL == REC_NO_SYSCALL,
	       "details are recorded as BPF gives them");

/* A thread's event whose stack is on its way. */
struct waiting_event {
	struct event event;
	ARRAY(struct event) samples; /* that interrupted the copying, and so have the same stack */
	UT_hash_handle hh;
};

static size_t words_for(size_t bytes)
{
	return (bytes + sizeof(uint64_t) - 1) / sizeof(uint64_t);
}

void backlog_add(struct backlog *backlog, const void *event, size_t size)
{
	array_push(&backlog->words, size);
	array_reserve(&backlog->words, backlog->words.count + words_for(size));
	memcpy(backlog->words.items + backlog->words.count, event, size);
	backlog->words.count += words_for(size);
}

bool backlog_is_full(const struct backlog *backlog)
{
	return backlog->words.count * sizeof(uint64_t) >
	       (backlog->is_long ? LATER_BYTES : BACKLOG_BYTES);
}

/* A request was refused after its stack had been sampled, or granted after all. */
static void correct_alloc(struct backlog *backlog, const struct event *event)
{
	for (size_t i = backlog->allocs.count; i-- > 0;) {
		struct backlog_alloc *alloc = &backlog->allocs.items[i];

		if (alloc->tid != event->head.tid)
			continue;
		if (alloc->time_ns == event->time_ns)
			alloc->sample.bytes = event->value * alloc->thinning;
		return;
	}
}

/* Without a file to save them to, as in compare, the stacks must grow ever more slowly. */
static uint32_t alloc_thinning(const struct backlog *backlog)
{
	size_t stacks = backlog->tree->rec->stacks.count;

	if (backlog->writer || stacks < UNTHINNED_STACKS)
		return 1;
	return UINT32_C(1) << MIN((stacks - UNTHINNED_STACKS) / THINNING_STEP, 31);
}

static void take_alloc(struct backlog *backlog, const struct event *event, const struct exec *exec,
		       const struct stack_done_event *done)
{
	uint32_t thinning = alloc_thinning(backlog);

	if (backlog->allocs_seen++ % thinning)
		return;

	const struct trace *trace =
		done ? stacks_unwind(&backlog->stacks, done, exec, event->time_ns) : NULL;
	struct rec_alloc_sample sample = {
		(uint64_t)event->other * thinning, event->value * thinning,
		stacks_record(&backlog->stacks, trace, exec),
		recording_string(backlog->tree->rec,
				 tree_thread_name(backlog->tree, event->head.tid))
	};

	array_push(&backlog->allocs, (struct backlog_alloc){ sample, exec, event->time_ns,
							     event->head.tid, thinning });
}

static void take_live(struct backlog *backlog, const struct event *event, const struct exec *exec,
		      const struct stack_done_event *done)
{
	const struct block_key key = { event->more, exec->start_ns };

	if (event->more && sampled_may_hold(backlog->sampled, key))
		sampled_add_stack(backlog->sampled, key, event->time_ns, event->value,
				  tree_thread_name(backlog->tree, event->head.tid),
				  done ? stacks_unwind(&backlog->stacks, done, exec, event->time_ns)
				       : NULL);
}

static void record(struct backlog *backlog, const struct event *event, uint32_t stack,
		   uint32_t name)
{
	static const uint8_t types[] = {
		[EVENT_RENAME] = REC_THREAD_NAME,  [EVENT_THREAD_EXIT] = REC_THREAD_EXIT,
		[EVENT_SWITCH_IN] = REC_SWITCH_IN, [EVENT_SWITCH_OUT] = REC_SWITCH_OUT,
		[EVENT_WAKE] = REC_WAKE,	   [EVENT_GAP] = REC_GAP,
		[EVENT_SAMPLE] = REC_SAMPLE,	   [EVENT_READ] = REC_READ,
		[EVENT_RSS_GAIN] = REC_RSS_GAIN,   [EVENT_IMAGE] = REC_IMAGE,
	};
	struct exec *exec = tree_exec_of(backlog->tree, event->head.tid, event->time_ns);

	if (event->head.type == EVENT_SAMPLE)
		stack = decompression_extend(&backlog->decompression, &backlog->accesses.names,
					     backlog->tree->rec, event, stack);
	if (event->head.type == EVENT_ALLOC_BYTES) {
		correct_alloc(backlog, event);
	} else if (event->head.type == EVENT_SIGNAL) {
		/* A handler may raise the signal again: the first stack is the one that crashed. */
		if (exec->crash_signal != event->other) {
			exec->crash_signal = event->other;
			exec->crash_stack = stack;
			exec->crash_tid = event->head.tid;
		}
	} else {
		array_push(&backlog->tree->rec->events,
			   (struct rec_event){ .time_ns = event->time_ns,
					       .value = event->value,
					       .tid = event->head.tid,
					       .other = event->other,
					       .stack = stack,
					       .name = name,
					       .type = types[event->head.type],
					       .detail = event->head.detail });
	}
}

/* These go on for as long as the program is followed, so their stacks stay out of the recording. */
static bool is_about_heap(const struct event *event)
{
	return event->head.type == EVENT_HEAP || event->head.type == EVENT_HELD ||
	       event->head.type == EVENT_LIVE || (event->head.type == EVENT_ALLOC && event->more);
}

static void deliver(struct backlog *backlog, const struct event *event,
		    const struct stack_done_event *done)
{
	struct exec *exec = tree_exec_of(backlog->tree, event->head.tid, event->time_ns);
	struct tracking *tracking = backlog->tracking;

	if (!exec)
		return;
	if (event->head.type == EVENT_ALLOC && !tree_is_past_start(backlog->tree, event->time_ns))
		take_alloc(backlog, event, exec, done);
	if (event->head.type == EVENT_ALLOC || event->head.type == EVENT_LIVE) {
		take_live(backlog, event, exec, done);
		return;
	}

	const struct block_key block = { event->value, exec->start_ns };

	/* A block that has been freed meanwhile is not worth unwinding. */
	if (event->head.type == EVENT_HELD && !tracer_sampled_size(tracking->tracer, block))
		return;

	const struct trace *trace =
		done ? stacks_unwind(&backlog->stacks, done, exec, event->time_ns) : NULL;

	if (event->head.type == EVENT_HELD)
		live_stacks_add(&tracking->live, block, event->time_ns, HELD_SAMPLE_BYTES,
				tree_thread_name(backlog->tree, event->head.tid), trace);
	else if (event->head.type == EVENT_IMAGE)
		record(backlog, event, stacks_record(&backlog->stacks, trace, exec), event->more);
	else if (event->head.type != EVENT_HEAP)
		record(backlog, event, stacks_record(&backlog->stacks, trace, exec), 0);
	else if (measured_prospect(backlog->marks, exec) != PROSPECT_NONE)
		tracking_add_heap_call(tracking, exec, event, trace);
}

static struct waiting_event *waiting_of(const struct backlog *backlog, uint32_t tid)
{
	struct waiting_event *waiting;

	HASH_FIND(hh, backlog->waiting, &tid, sizeof(tid), waiting);
	return waiting;
}

static void free_waiting(struct waiting_event *waiting)
{
	array_free(&waiting->samples);
	free(waiting);
}

/* Records the thread's waiting event, if it has one. `done` is NULL if its stack was lost. */
static void end_wait(struct backlog *backlog, uint32_t tid, const struct stack_done_event *done)
{
	struct waiting_event *waiting = waiting_of(backlog, tid);

	if (!waiting)
		return;
	deliver(backlog, &waiting->event, done);
	array_for_each(sample, &waiting->samples)
		deliver(backlog, sample, done);
	HASH_DEL(backlog->waiting, waiting);
	free_waiting(waiting);
}

static bool is_wanted(const struct backlog *backlog, const struct event *event, uint64_t until_ns)
{
	uint64_t time_ns = event->head.type == EVENT_GAP ? event->value : event->time_ns;
	uint64_t events_end_ns = backlog->tree->rec->outcome.events_end_ns;

	if (!tree_exec_of(backlog->tree, event->head.tid, event->time_ns))
		return false;
	if (is_about_heap(event))
		return time_ns <= until_ns || backlog->tree->follows;
	/* Past a limit, an event is not worth unwinding only to be left out. */
	if (events_end_ns && time_ns > events_end_ns && event->head.type != EVENT_ALLOC &&
	    event->head.type != EVENT_SIGNAL)
		return false;
	return time_ns <= until_ns && !tree_is_past_start(backlog->tree, time_ns);
}

static void take_wanted(struct backlog *backlog, const struct event *event)
{
	struct waiting_event *interrupted =
		event->head.type == EVENT_SAMPLE ? waiting_of(backlog, event->head.tid) : NULL;
	struct event digest;

	if (event->head.type == EVENT_IMAGE) {
		digest = images_digest((const struct image_event *)event,
				       tree_exec_of(backlog->tree, event->head.tid, event->time_ns),
				       backlog->tree->rec);
		event = &digest;
	}
	if (event->head.stack_follows) {
		struct waiting_event *waiting = xnew(struct waiting_event);

		waiting->event = *event;
		HASH_ADD(hh, backlog->waiting, event.head.tid, sizeof(event->head.tid), waiting);
	} else if (interrupted) {
		array_push(&interrupted->samples, *event);
	} else if (event->head.type == EVENT_WAKE || event->head.type == EVENT_RENAME) {
		record(backlog, event, 0,
		       recording_string(backlog->tree->rec,
					((const struct named_event *)event)->name));
	} else {
		deliver(backlog, event, NULL);
	}
}

static void take_event(struct backlog *backlog, const struct event *event, uint64_t until_ns)
{
	uint32_t tid = event->head.tid;

	if (event->head.stack_follows || event->head.type == EVENT_THREAD_EXIT)
		end_wait(backlog, tid, NULL);
	if (is_wanted(backlog, event, until_ns))
		take_wanted(backlog, event);
	waits_note(&backlog->waits, event);
	if (event->head.type == EVENT_RENAME &&
	    (event->time_ns <= until_ns || backlog->tree->follows))
		tree_rename_thread(backlog->tree, tid, ((const struct named_event *)event)->name);
	if (event->head.type == EVENT_THREAD_EXIT) {
		stacks_forget(&backlog->stacks, tid);
		tree_end_thread(backlog->tree, tid, event->time_ns);
		if (!tree_is_past_start(backlog->tree, event->time_ns))
			array_push(&backlog->gone, (struct gone_thread){ tid, event->time_ns });
	}
}

static void take_wait(struct backlog *backlog, const struct wait_event *wait, uint64_t until_ns)
{
	if (is_wanted(backlog, &(struct event){ wait->head, wait->time_ns }, until_ns))
		waits_add(&backlog->waits, backlog->tree->rec, wait);
}

static void take_sleeper(struct backlog *backlog, const struct sleeper_event *sleeper,
			 uint64_t until_ns)
{
	const struct wait_event wait =
		kernel_walk_unwind(&backlog->kernel_walk, backlog->marks->tracer, sleeper);

	take_wait(backlog, &wait, until_ns);
}

static int by_origin(const void *left, const void *right)
{
	const struct backlog_alloc *a = left, *b = right;

	return ORDER(a->exec->id, b->exec->id) ?: ORDER(a->sample.stack, b->sample.stack) ?: ORDER(a->sample.thread_name, b->sample.thread_name);
}

static void join_allocs(struct backlog *backlog)
{
	struct backlog_alloc *last = backlog->allocs.items;

	array_sort(&backlog->allocs, by_origin);
	for (size_t i = 1; i < backlog->allocs.count; i++) {
		const struct backlog_alloc *next = &backlog->allocs.items[i];

		if (by_origin(last, next)) {
			*++last = *next;
		} else {
			last->sample.calls += next->sample.calls;
			last->sample.bytes += next->sample.bytes;
		}
	}
	backlog->allocs.count = last + 1 - backlog->allocs.items;
}

/* A save that was taken back has lost its stacks, and their ids will be given out again. */
static void forget_lost_stacks(struct backlog *backlog)
{
	const struct recording *rec = backlog->tree->rec;
	size_t stacks = rec->dropped.stacks + rec->stacks.count;

	array_for_each(alloc, &backlog->allocs)
		if (alloc->sample.stack >= stacks)
			alloc->sample.stack = 0;
	array_for_each(exec, &backlog->tree->execs)
		if ((*exec)->crash_stack >= stacks)
			(*exec)->crash_stack = 0;
}

static void save(struct backlog *backlog)
{
	if (!backlog->writer)
		return;
	rec_writer_save(backlog->writer, backlog->tree->rec, false);
	forget_lost_stacks(backlog);
}

/* Does nothing in an ordinary start. */
static void shrink(struct backlog *backlog)
{
	struct tree *tree = backlog->tree;

	/* Together, since an access is recorded only while its thread is known. */
	if (backlog->accesses.seen.count + backlog->waits.seen.count > KEPT_ACCESSES ||
	    backlog->gone.count > KEPT_THREADS) {
		accesses_record(&backlog->accesses, tree);
		waits_record(&backlog->waits, &backlog->accesses.names, tree);
		accesses_forget(&backlog->accesses);
		array_for_each(thread, &backlog->gone)
			tree_forget_thread(tree, thread->tid, thread->time_ns);
		backlog->gone.count = 0;
	}
	if (backlog->allocs.count > KEPT_ALLOCS)
		join_allocs(backlog);
	if (recording_is_large(tree->rec))
		save(backlog);
}

/* Gives the pages of the events before `at` back, since unwinding them takes memory of its own. */
static void release_backlog(struct backlog *backlog, size_t at)
{
	uintptr_t page = sysconf(_SC_PAGESIZE), start = (uintptr_t)backlog->words.items;
	uintptr_t first = (start + page - 1) / page * page;

	madvise((char *)backlog->words.items + (first - start),
		(start + at * sizeof(uint64_t) - first) / page * page, MADV_DONTNEED);
}

void backlog_record(struct backlog *backlog, uint64_t until_ns)
{
	size_t released = 0;

	for (size_t at = 0; at < backlog->words.count;
	     at += 1 + words_for(backlog->words.items[at])) {
		const void *event = &backlog->words.items[at + 1];
		const struct event_head *head = event;

		if (at - released > RELEASE_BYTES / sizeof(uint64_t)) {
			release_backlog(backlog, at);
			released = at;
			shrink(backlog);
		}
		if (head->type == EVENT_STACK_BLOCK)
			stacks_add_block(&backlog->stacks, event);
		else if (head->type == EVENT_STACK_DONE)
			end_wait(backlog, head->tid, event);
		else if (head->type == EVENT_WAIT)
			take_wait(backlog, event, until_ns);
		else if (head->type == EVENT_SLEEPER)
			take_sleeper(backlog, event, until_ns);
		else if (head->type == EVENT_IN_KERNEL)
			decompression_add(&backlog->decompression, backlog->tree->rec, event);
		else if (head->type == EVENT_FILE)
			accesses_add(&backlog->accesses, event, until_ns);
		else if (head->type == EVENT_FILE_NAME)
			file_names_add(&backlog->accesses.names, event);
		else if (head->type == EVENT_FILE_NAMED)
			file_names_complete(&backlog->accesses.names, event);
		else
			take_event(backlog, event, until_ns);
	}
	backlog->words.count = 0;
}

struct replay {
	struct backlog *backlog;
	uint64_t until_ns;
};

static void add_replayed(void *context, const void *event, size_t size)
{
	const struct replay *replay = context;

	backlog_add(replay->backlog, event, size);
	if (replay->backlog->words.count * sizeof(uint64_t) > LATER_BYTES)
		backlog_record(replay->backlog, replay->until_ns);
}

void backlog_record_system(struct backlog *backlog, struct system *system, uint64_t until_ns)
{
	/* An awaited process was an outsider first, and its present stack must outlast that one. */
	struct stack_copy *copies = take_ptr(backlog->stacks.copies);

	array_free(&backlog->words);
	system_record(system, add_replayed, &(struct replay){ backlog, until_ns });
	backlog_record(backlog, until_ns);
	stacks_replace_copies(&backlog->stacks, copies);
}

void backlog_save(struct backlog *backlog)
{
	backlog_record(backlog, UINT64_MAX);
	if (!backlog->is_long)
		array_free(&backlog->words);
	backlog->is_long = true;
	shrink(backlog);
	save(backlog);
}

/* A forked copy's counts include those of its originals until the fork. */
static bool was_counted(const struct backlog_alloc *alloc, const struct exec *counted,
			uint64_t until_ns)
{
	for (; counted && alloc->exec != counted; counted = counted->origin)
		until_ns = counted->start_ns;
	return counted && alloc->time_ns <= until_ns;
}

void backlog_finish(struct backlog *backlog, const struct exec *counted)
{
	array_free(&backlog->words);
	while (backlog->waiting)
		end_wait(backlog, backlog->waiting->event.head.tid, NULL);
	accesses_record(&backlog->accesses, backlog->tree);
	qml_cache_record(&backlog->accesses.qml_cache, backlog->tree->rec);
	waits_record(&backlog->waits, &backlog->accesses.names, backlog->tree);
	array_for_each(alloc, &backlog->allocs)
		if (was_counted(alloc, counted,
				backlog->tree->ended ? backlog->tree->ended_ns : UINT64_MAX))
			array_push(&backlog->tree->rec->alloc_samples, alloc->sample);
}

void backlog_clear(struct backlog *backlog)
{
	stacks_clear(&backlog->stacks);
	accesses_clear(&backlog->accesses);
	waits_clear(&backlog->waits);
	kernel_walk_clear(&backlog->kernel_walk);
	decompression_clear(&backlog->decompression);
	array_free(&backlog->words);
	array_free(&backlog->allocs);
	array_free(&backlog->gone);
	hash_free(backlog->waiting, free_waiting);
}
