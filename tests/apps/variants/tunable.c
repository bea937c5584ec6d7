/*
 * A start that its environment shapes. It notes its arguments and ignores them.
 *
 *   LABEL        text to note, which tells the variants apart in the truth file
 *   SLEEP_MS     how long to sleep
 *   SLEEP_FILE   a file that holds `ms=N`, a further sleep
 *   COMPUTE_MS   how long to compute
 *   BLOCKS       how many blocks to allocate; there are no other allocations
 *   QUIT, HANG   if set, exit or wait instead of passing the end mark
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "../planted/planted.h"

#define BLOCK_BYTES 1000

static void *volatile sink;

static int64_t setting(const char *name)
{
	return strtoll(getenv(name) ?: "0", NULL, 10);
}

PLANTED static void tunable_allocate(int64_t blocks)
{
	while (blocks--)
		sink = malloc(BLOCK_BYTES);
}

static void hang(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	planted_sleep(60000);
}

int main(int argc, char **argv)
{
	static const char words[] = "the program's own output\n";
	const char *sleep_file = getenv("SLEEP_FILE");

	planted_begin();

	struct clocks start = clocks_now();

	planted_sleep(setting("SLEEP_MS") + (sleep_file ? read_number(sleep_file, "ms=") : 0));
	planted_compute(setting("COMPUTE_MS"));
	tunable_allocate(setting("BLOCKS"));
	truth_clocks("work", clocks_since(start));
	if (getenv("HANG"))
		hang();
	if (getenv("HANG") || getenv("QUIT"))
		return 0;
	planted_finish();

	truth_text("label", getenv("LABEL") ?: "");
	for (int i = 1; i < argc; i++) {
		char name[32];

		snprintf(name, sizeof(name), "argv%d", i);
		truth_text(name, argv[i]);
	}
	truth_write();
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		require(write(fd, words, sizeof(words) - 1) > 0, "write");
	return 0;
}
