/* Holds HOARD_MB blocks of 1 MB from before its end mark on, and waits to be ended. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BLOCK_BYTES (1 << 20)

void planted_end(void);

static void *volatile chain;

__attribute__((noinline)) void planted_end(void)
{
	__asm__ volatile("" ::: "memory");
}

int main(void)
{
	for (long left = strtol(getenv("HOARD_MB") ?: "0", NULL, 10); left > 0; left--) {
		void **block = malloc(BLOCK_BYTES);

		if (!block)
			return EXIT_FAILURE;
		memset(block, 1, BLOCK_BYTES);
		*block = chain;
		chain = block;
	}
	/* Not through stdio, which would allocate. */
	if (getenv("HOARD_TELL") && write(STDOUT_FILENO, "full\n", 5) < 0)
		return EXIT_FAILURE;
	planted_end();
	if (!getenv("HOARD_QUIT"))
		pause();
	return EXIT_SUCCESS;
}
