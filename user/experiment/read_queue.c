#include "experiment/read_queue.h"

#include <fcntl.h>
#include <sys/sendfile.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/interrupt.h"
#include "base/log.h"

/* The kernel silently cuts advice off at the device's read-ahead size, by default this much. */
#define PIECE_BYTES (128 << 10)

void read_queue_open(struct read_queue *queue)
{
	*queue = (struct read_queue){ .sink_fd = open("/dev/null", O_WRONLY | O_CLOEXEC) };
}

void read_source_begin(struct read_source *source, int fd)
{
	*source = (struct read_source){ .fd = fd, .users = 1 };
	/* Or the kernel would read on past each range. */
	posix_fadvise(fd, 0, 0, POSIX_FADV_RANDOM);
}

void read_source_end(struct read_source *source)
{
	if (--source->users == 0)
		cleanup_close(&source->fd);
}

/* Sending to /dev/null waits for the pages as reading does, but copies nothing. */
static ssize_t await_some(const struct read_queue *queue, const struct read_piece *piece)
{
	static char scratch[PIECE_BYTES];
	off_t offset = (off_t)piece->offset;
	ssize_t got = sendfile(queue->sink_fd, piece->source->fd, &offset, piece->bytes);

	return got >= 0 ? got : pread(piece->source->fd, scratch, piece->bytes, offset);
}

/* Advice returns before the data is there, and may be ignored. This reads whatever it left. */
static void await_oldest(struct read_queue *queue)
{
	struct read_piece piece = queue->pieces[queue->arrived++ % READ_QUEUE_DEPTH];
	struct read_source *source = piece.source;

	while (piece.bytes && !source->error && !interrupt_signal()) {
		ssize_t got = await_some(queue, &piece);

		if (got < 0)
			source->error = negative_errno();
		if (got <= 0)
			break;
		source->bytes += got;
		piece.offset += got;
		piece.bytes -= got;
	}
	read_source_end(source);
}

void read_queue_add(struct read_queue *queue, struct read_source *source, uint64_t offset,
		    uint64_t bytes)
{
	while (bytes && !source->error && !interrupt_signal()) {
		struct read_piece piece = { source, offset, MIN(bytes, PIECE_BYTES) };

		if (queue->asked - queue->arrived == READ_QUEUE_DEPTH)
			await_oldest(queue);
		posix_fadvise(source->fd, (off_t)offset, (off_t)piece.bytes, POSIX_FADV_WILLNEED);
		queue->pieces[queue->asked++ % READ_QUEUE_DEPTH] = piece;
		source->users++;
		offset += piece.bytes;
		bytes -= piece.bytes;
	}
}

void read_queue_drain(struct read_queue *queue)
{
	while (queue->arrived < queue->asked)
		await_oldest(queue);
}

void read_queue_close(struct read_queue *queue)
{
	read_queue_drain(queue);
	cleanup_close(&queue->sink_fd);
}
