/*
 * Runs two functions outside any file, and names them in a perf map. It then waits to be ended.
 *
 *   MEDDLE   a shell command that is run once the first is named, with the map's path in $MAP
 *   CHURN    if set, so much stack changes meanwhile that the tool reads the map before it is whole
 *   QUIT     if set, it does not wait
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "planted.h"

#define CODE_BYTES 256

typedef void (*code)(void);

/* It refers to nothing, so a copy runs anywhere. */
PROBED static void pattern(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		continue;
}

static code compile(const char *path, const char *name)
{
	char *copy = mmap(NULL, CODE_BYTES, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	FILE *map = fopen(path, "ae");

	require(copy != MAP_FAILED && map, path);
	memcpy(copy, (const void *)pattern, CODE_BYTES);
	__builtin___clear_cache(copy, copy + CODE_BYTES);
	fprintf(map, "%lx %x %s\n", (unsigned long)copy, CODE_BYTES, name);
	require(fclose(map) == 0, path);
	return (code)copy;
}

static void run(code function, int64_t ms)
{
	for (int64_t end_ns = thread_cpu_ns() + ms * MS; thread_cpu_ns() < end_ns;)
		function();
}

PLANTED static void churn(void)
{
	static int round;
	char block[64 * 1024];

	memset(block, ++round, sizeof(block));
	pattern();
	__asm__ volatile("" : : "r"(block) : "memory");
}

int main(void)
{
	char path[64];
	const char *meddle = getenv("MEDDLE");

	planted_begin();
	umask(022);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	unlink(path);
	setenv("MAP", path, 1);

	code first = compile(path, "first");

	if (meddle)
		require(system(meddle) == 0, meddle); /* NOLINT(cert-env33-c) */
	run(first, 20);
	if (getenv("CHURN")) {
		run(churn, 600);
		planted_sleep(200);
		run(compile(path, "second"), 50);
	}
	planted_finish();
	truth_write();
	if (!getenv("QUIT"))
		pause();
	return 0;
}
