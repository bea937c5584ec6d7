/* An allocator that nobody knows, to link into a program. Its entry points call one another. */
#include <errno.h>
#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define PAGE_BYTES 4096

static char heap[8 << 20];
static size_t used_bytes;
static volatile size_t frees;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
APART void *memalign(size_t alignment, size_t size)
{
	char *block = heap + used_bytes + sizeof(size);

	block += -(uintptr_t)block & (alignment - 1);
	used_bytes = (size_t)(block - heap) + size;
	if (used_bytes > sizeof(heap))
		abort();
	memcpy(block - sizeof(size), &size, sizeof(size));
	return block;
}

APART void *malloc(size_t size)
{
	return memalign(16, size);
}

APART void free(void *block)
{
	frees += block != NULL;
}

APART void *calloc(size_t count, size_t size)
{
	return memset(malloc(count * size), 0, count * size);
}

#ifdef SCATTERED
char *application_function(void);

char *application_function(void)
{
	return memset(malloc(1), 0, 1);
}
#endif

/* An inner caller that only the calls leading to it give away. */
APART static void *move(void *old, size_t size)
{
	size_t old_size;
	void *block = malloc(size);

	memcpy(&old_size, (char *)old - sizeof(old_size), sizeof(old_size));
	memcpy(block, old, old_size < size ? old_size : size);
	free(old);
	return block;
}

APART void *realloc(void *old, size_t size)
{
	return old ? move(old, size) : malloc(size);
}

APART void *aligned_alloc(size_t alignment, size_t size)
{
	return memalign(alignment, size);
}

APART int posix_memalign(void **block, size_t alignment, size_t size)
{
	*block = memalign(alignment, size);
	return *block ? 0 : ENOMEM;
}

APART void *valloc(size_t size)
{
	return memalign(PAGE_BYTES, size);
}

APART void *pvalloc(size_t size)
{
	return valloc((size + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
