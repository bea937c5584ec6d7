/* Grows each part of its RSS by a different amount, and reads its own smaps at both marks. */
#include <alloca.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "planted.h"

enum part {
	BRK_HEAP,
	ANON,
	STACK,
	MAPPED_FILE,
	SHMEM,
	PARTS
};

static char smaps_at_main[131072], smaps_at_end[131072];

static char *map(size_t size, int protection, int flags, int fd)
{
	char *start = mmap(NULL, size, protection, flags, fd, 0);

	require(start != MAP_FAILED, "mmap");
	return start;
}

static char *touch_anonymous(size_t size, int flags)
{
	char *start = map(size, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1);

	touch_pages(start, size);
	return start;
}

PLANTED static void touch_stack(size_t size)
{
	touch_pages(alloca(size), size);
}

static void touch_file(size_t size)
{
	int fd = open(getenv("DATA_FILE") ?: "DATA_FILE", O_RDONLY | O_CLOEXEC);
	volatile char *start = map(size, PROT_READ, MAP_PRIVATE, fd);

	for (size_t offset = 0; offset < size; offset += 4096)
		(void)start[offset];
	close(fd);
}

static void grow(size_t scale)
{
	/* Half stays untouched: the size of the brk area is not its RSS. */
	char *heap = sbrk((intptr_t)(scale * 8 * MB));

	require(heap != (void *)-1, "sbrk");
	touch_pages(heap, scale * 4 * MB);
	touch_anonymous(scale * 6 * MB, MAP_PRIVATE);
	touch_anonymous(scale * 2 * MB, MAP_SHARED);
	touch_stack(scale * MB);
	touch_file(scale * 3 * MB);
}

static enum part part_of_mapping(const char *header)
{
	if (strstr(header, "[heap]"))
		return BRK_HEAP;
	if (strstr(header, "[stack]"))
		return STACK;
	return strstr(header, "/dev/zero") ? SHMEM : MAPPED_FILE;
}

static void report(const char *moment, char *smaps)
{
	static const char *const names[PARTS] = { "brk_heap", "anon", "stack", "file", "shmem" };
	int64_t kb[PARTS] = { 0 };
	enum part part = ANON;

	for (char *line = strtok(smaps, "\n"); line; line = strtok(NULL, "\n")) {
		int64_t value = strtoll(line + strcspn(line, " "), NULL, 10);

		if (line[strcspn(line, "-:")] == '-') {
			part = part_of_mapping(line);
		} else if (strncmp(line, "Rss:", 4) == 0) {
			kb[part] += value;
		} else if (strncmp(line, "Anonymous:", 10) == 0 && part == MAPPED_FILE) {
			kb[MAPPED_FILE] -= value;
			kb[ANON] += value;
		}
	}
	for (int i = 0; i < PARTS; i++) {
		char name[32];

		snprintf(name, sizeof(name), "%s.%s", moment, names[i]);
		truth_number(name, kb[i]);
	}
}

/* Every part is large at main() too, so that 2% of it is more than a few stray pages. */
__attribute__((constructor)) static void prepare(void)
{
	touch_pages(smaps_at_main, sizeof(smaps_at_main));
	touch_pages(smaps_at_end, sizeof(smaps_at_end));
	grow(1);
	read_text("/proc/self/smaps", smaps_at_main, sizeof(smaps_at_main));
}

int main(void)
{
	planted_begin();
	read_text("/proc/self/smaps", smaps_at_main, sizeof(smaps_at_main));
	grow(4);

	char *transient = touch_anonymous(32 * MB, MAP_PRIVATE);
	int64_t peak_kb = read_number("/proc/self/smaps_rollup", "Rss:");

	munmap(transient, 32 * MB);
	read_text("/proc/self/smaps", smaps_at_end, sizeof(smaps_at_end));
	planted_finish();

	report("at_main", smaps_at_main);
	report("at_end", smaps_at_end);
	truth_number("peak", peak_kb);
	truth_write();
	return 0;
}
