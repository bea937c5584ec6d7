/*
 * Brings file ranges into the page cache. Reads are asked for well before they are waited for, so
 * that the device always has work.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define READ_QUEUE_DEPTH 128

/* One open file, which the queue closes. */
struct read_source {
	int fd;
	int error;	/* of the first read that failed: 0 or a negative errno */
	uint64_t bytes; /* that have arrived */
	unsigned int users;
};

struct read_queue {
	struct read_piece {
		struct read_source *source;
		uint64_t offset;
		size_t bytes;
	} pieces[READ_QUEUE_DEPTH];
	size_t asked, arrived;
	int sink_fd;
};

void read_queue_open(struct read_queue *queue);
/* Waits until all has arrived. */
void read_queue_drain(struct read_queue *queue);
/* Drains it first. */
void read_queue_close(struct read_queue *queue);

/* Takes over `fd`. `source` must stay where it is until the queue is drained. */
void read_source_begin(struct read_source *source, int fd);
/* Gives up early if a signal came or a read failed. */
void read_queue_add(struct read_queue *queue, struct read_source *source, uint64_t offset,
		    uint64_t bytes);
/* After its last range. */
void read_source_end(struct read_source *source);
