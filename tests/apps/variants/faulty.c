/* An allocator that dies of SIGBUS at its first use, by writing past the end of a mapped file. */
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "../planted/planted.h"

PLANTED static void *faulty_grow_arena(size_t size)
{
	int empty = memfd_create("arena", MFD_CLOEXEC);
	char *arena = mmap(NULL, size + 1, PROT_READ | PROT_WRITE, MAP_SHARED, empty, 0);

	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	*(volatile char *)arena = 1;
	return arena;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
void *malloc(size_t size)
{
	return faulty_grow_arena(size);
}

void free(void *block)
{
	(void)block;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
