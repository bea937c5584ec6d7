/* The kinds of work that several programs plant. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "planted.h"

/* Large, so that the few wake-ups' own latency is small against the waits. */
#define READ_BYTES (2 * MB)
#define SMALL_READ_BYTES 65536

static int direct_fd;
static off_t data_bytes;
static char read_buffer[READ_BYTES] __attribute__((aligned(4096)));

PLANTED void planted_compute(int64_t ms)
{
	int64_t end_ns = thread_cpu_ns() + ms * MS;
	volatile uint32_t value = 1;

	while (thread_cpu_ns() < end_ns)
		for (int i = 0; i < 100000; i++)
			value = value * 1664525 + 1;
}

PLANTED void planted_sleep(int64_t ms)
{
	struct timespec left = { .tv_sec = ms / 1000, .tv_nsec = ms % 1000 * MS };

	while (nanosleep(&left, &left) < 0)
		require(errno == EINTR, "nanosleep");
}

void touch_pages(void *start, size_t size)
{
	for (size_t offset = 0; offset < size; offset += 4096)
		((volatile char *)start)[offset] = 1;
}

void planted_prepare_reads(void)
{
	const char *path = getenv("DATA_FILE");

	if (!path)
		return;
	direct_fd = open(path, O_RDONLY | O_DIRECT | O_CLOEXEC);
	require(direct_fd >= 0, path);
	data_bytes = lseek(direct_fd, 0, SEEK_END);
	require(data_bytes >= (off_t)READ_BYTES, "DATA_FILE is too small");
	touch_pages(read_buffer, sizeof(read_buffer));
}

PLANTED int64_t planted_read(int64_t ms)
{
	ssize_t size = ms ? READ_BYTES : SMALL_READ_BYTES;
	int64_t stolen_before_ms = ms ? stolen_ms() : 0;
	struct clocks start = clocks_now(), spent;
	int64_t reads = 0;

	require(data_bytes > 0, "DATA_FILE is not set");
	do {
		off_t offset = reads++ % (data_bytes / size) * size;

		require(pread(direct_fd, read_buffer, size, offset) == size, "direct read");
		spent = clocks_since(start);
		require(spent.wall_ns < 30000 * MS, "reads do not block: DATA_FILE needs a disk");
	} while (ms && spent.wall_ns - spent.cpu_ns - spent.queue_ns < ms * MS);
	if (ms)
		read_stolen_ms += stolen_ms() - stolen_before_ms;
	return reads;
}
