/* An allocator that nobody knows. It is slow, so that samples fall into it, and never frees. */
#include <stdint.h>
#include <string.h>

#include "../planted/planted.h"

#ifndef NAMED
#define NAMED(name) name
#endif
#define HEADER_BYTES 16

void *NAMED(malloc)(size_t size);
void *NAMED(calloc)(size_t count, size_t size);
void *NAMED(realloc)(void *old, size_t size);
void NAMED(free)(void *block);

static char heap[16 * MB] __attribute__((aligned(HEADER_BYTES)));
static size_t used_bytes;
static volatile size_t effort;

PLANTED void *NAMED(malloc)(size_t size)
{
	char *block = heap + used_bytes + HEADER_BYTES;

	if (size > sizeof(heap) / 2 || used_bytes > sizeof(heap) / 4)
		return NULL;
	for (int i = 0; i < 100000; i++)
		effort++;
	used_bytes += (size / HEADER_BYTES + 2) * HEADER_BYTES;
	memcpy(block - HEADER_BYTES, &size, sizeof(size));
	return block;
}

PLANTED void *NAMED(calloc)(size_t count, size_t size)
{
	return NAMED(malloc)(count * size);
}

PLANTED void *NAMED(realloc)(void *old, size_t size)
{
	void *block = NAMED(malloc)(size);
	size_t old_size;

	if (!old || !block)
		return block;
	memcpy(&old_size, (char *)old - HEADER_BYTES, sizeof(old_size));
	return memcpy(block, old, old_size < size ? old_size : size);
}

PLANTED void NAMED(free)(void *block)
{
	effort += block != NULL;
}

#ifdef AS_JEMALLOC
/* What jemalloc is recognised by. */
int NAMED(mallctl)(void);

int NAMED(mallctl)(void)
{
	return -1;
}
#endif
