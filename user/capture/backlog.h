/*
 * The bulk ring's events, on their way into the recording. While the program starts they are only
 * copied aside, because unwinding and naming would compete with it for a CPU. That work waits for
 * the end mark, or until so many have piled up that memory would run short. Each event then goes to
 * the part that it concerns. An event with a stack waits until the blocks of that stack have
 * followed it.
 *
 * A start that fills the backlog may go on for any time. From then on the work is done in small
 * batches, each of which is written at once, and what is no longer needed is forgotten.
 */
#pragma once

#include "capture/allocs/sampled.h"
#include "capture/allocs/tracking.h"
#include "capture/io/accesses.h"
#include "capture/io/decompression.h"
#include "capture/io/kernel_walk.h"
#include "capture/io/waits.h"
#include "capture/marks/marks.h"
#include "capture/system/system.h"
#include "recording/file.h"

struct backlog {
	struct tree *tree;
	const struct marks *marks;
	struct tracking *tracking;
	struct sampled *sampled;
	struct rec_writer *writer; /* until the start is over; or NULL */
	struct stacks stacks;
	struct accesses accesses;
	struct waits waits;
	struct kernel_walk kernel_walk;
	struct decompression decompression;
	ARRAY(uint64_t) words; /* each event after a word that holds its size */
	struct waiting_event *waiting;
	ARRAY(struct backlog_alloc {
		struct rec_alloc_sample sample;
		const struct exec *exec;
		uint64_t time_ns;
		uint32_t tid;
		uint32_t thinning; /* how many samples it stands for */
	})
	allocs;
	uint64_t allocs_seen;
	ARRAY(struct gone_thread {
		uint32_t tid;
		uint64_t time_ns;
	})
	gone;
	bool is_long; /* it has been full */
};

void backlog_add(struct backlog *backlog, const void *event, size_t size);
bool backlog_is_full(const struct backlog *backlog);
/* Moves the backlog into the recording, leaving out what happened after `until_ns`. */
void backlog_record(struct backlog *backlog, uint64_t until_ns);
/* For a full one: records it, saves the recording, and frees what it can.
 */
void backlog_save(struct backlog *backlog);
/* Records the events of the outsiders that the path enters, likewise. */
void backlog_record_system(struct backlog *backlog, struct system *system, uint64_t until_ns);
/* Records the events whose stacks never came, the files, and the allocation samples of one exec. */
void backlog_finish(struct backlog *backlog, const struct exec *counted);
void backlog_clear(struct backlog *backlog);
