/* Ends, or does not, in the way that the argument names. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "planted.h"

static volatile sig_atomic_t signals;

static void accept_sigterm(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Bounded, so that a failed test leaves nothing behind for long. */
static void linger(void)
{
	planted_sleep(60000);
	_exit(0);
}

static void report_and_linger(void)
{
	truth_number("pid", getpid());
	truth_write();
	linger();
}

static void hang(void)
{
	accept_sigterm();
	report_and_linger();
}

static void crash(void)
{
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	planted_sleep(100);
	raise(SIGSEGV);
}

static void fail(void)
{
	planted_sleep(100);
	exit(7);
}

/* Keeps SIGTERM blocked, as its child does. Its grandchild accepts it, in a session of its own. */
static void have_children(void)
{
	int ready[2];
	char byte;

	require(pipe(ready) == 0, "pipe");
	if (fork() == 0) {
		if (fork() == 0) {
			setsid();
			accept_sigterm();
		}
		truth_number("pid", getpid());
		truth_write();
		close(ready[1]);
		linger();
	}
	close(ready[1]);
	require(read(ready[0], &byte, 1) == 0, "pipe");
	truth_number("pid", getpid());
	truth_write();
	planted_end();
	linger();
}

static void stay(void)
{
	accept_sigterm();
	planted_finish();
	truth_write();
	linger();
}

static void count_signal(int number)
{
	(void)number;
	signals++;
}

/* Counts signals until stdin ends. A stop shows as the SIGCONT that must follow it. */
static void watch(void)
{
	char byte;

	accept_sigterm();
	planted_sleep(50);
	planted_finish();
	while (read(STDIN_FILENO, &byte, 1) != 0)
		continue;
	truth_number("signals", signals);
	truth_write();
}

static void speak(void)
{
	puts("the program's own output");
	fflush(stdout);
	truth_text("word", getenv("PLANTED_WORD") ?: "");
	planted_finish();
	truth_write();
}

static void await_child(void)
{
	int reply[2];
	char byte = 0;

	require(pipe(reply) == 0, "pipe");
	if (fork() == 0) {
		planted_sleep(300);
		require(write(reply[1], &byte, 1) == 1, "pipe");
		_exit(0);
	}

	struct clocks start = clocks_now();

	require(read(reply[0], &byte, 1) == 1, "pipe");
	truth_clocks("wait", clocks_since(start));
	planted_finish();
	truth_write();
}

/* Ahead of DELAY_MS, which is when a tracer would stop a program in order to attach. */
static void watch_from_the_start(int argc, char **argv, char **environment)
{
	(void)environment;
	if (argc < 2 || strcmp(argv[1], "watch") != 0)
		return;
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, count_signal);
}

__attribute__((section(".preinit_array"),
	       used)) static void (*const early)(int, char **, char **) = watch_from_the_start;

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*live)(void);
	} ways[] = {
		{ "hang", hang },
		{ "crash", crash },
		{ "fail", fail },
		{ "stay", stay },
		{ "watch", watch },
		{ "speak", speak },
		{ "children", have_children },
		{ "await-child", await_child },
	};

	planted_begin();
	for (size_t i = 0; argc >= 2 && i < sizeof(ways) / sizeof(ways[0]); i++) {
		if (strcmp(argv[1], ways[i].name) == 0) {
			ways[i].live();
			return 0;
		}
	}
	require(0, "no such way to live");
}
