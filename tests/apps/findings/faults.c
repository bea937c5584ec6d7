/*
 * Computes a little, and then has the fault that its first argument names. Further arguments are
 * ignored. "fault" in its truth has the clocks of that fault.
 *
 *   CONSTRUCTOR_MS   how long a static constructor computes
 */
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../planted/planted.h"

#define FAULT_MS 100
#define RIVALS 3

PLANTED __attribute__((constructor)) static void planted_constructor(void)
{
	const char *ms = getenv("CONSTRUCTOR_MS");

	if (ms)
		planted_compute(strtol(ms, NULL, 10));
	/* Keeps that call from becoming a jump. */
	__asm__ volatile("");
}

/* Returns 0 in the child, which dies with this process. */
static pid_t fork_named(const char *name)
{
	pid_t child = fork();

	require(child >= 0, "fork");
	if (!child)
		require(prctl(PR_SET_NAME, name) == 0 && prctl(PR_SET_PDEATHSIG, SIGKILL) == 0,
			"prctl");
	return child;
}

PLANTED static void await_exit(void)
{
	if (!fork_named("slow child")) {
		planted_sleep(FAULT_MS);
		_exit(0);
	}
	require(wait(NULL) > 0, "wait");
}

PLANTED static void await_pipe(void)
{
	int ends[2];
	char byte = 0;

	require(pipe(ends) == 0, "pipe");
	if (!fork_named("slow writer")) {
		planted_sleep(FAULT_MS);
		_exit(write(ends[1], &byte, 1) != 1);
	}
	require(read(ends[0], &byte, 1) == 1, "read");
}

PLANTED static void await_exec(void)
{
	if (!fork_named("before exec")) {
		execlp("sleep", "sleep", "0.1", NULL);
		_exit(1);
	}
	require(wait(NULL) > 0, "wait");
}

PLANTED static void await_timer(void)
{
	for (int i = 0; i < 4; i++)
		require(usleep(FAULT_MS * 1000 / 4) == 0, "usleep");
}

/* The long way there makes the kernel's part large beside the program's own. */
static void look_for_files(void)
{
	char path[4096];
	char *end = path;

	for (int i = 0; i < 1500; i++)
		end = stpcpy(end, "./");
	for (int64_t until_ns = thread_cpu_ns() + FAULT_MS * MS; thread_cpu_ns() < until_ns;) {
		for (int i = 0; i < 20; i++) {
			snprintf(end, 64, "absent-%d.qml", i);
			require(access(path, F_OK) < 0, "access");
		}
	}
}

static void share_a_cpu(void)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(sched_getcpu(), &cpus);
	require(sched_setaffinity(0, sizeof(cpus), &cpus) == 0, "sched_setaffinity");
	for (int i = 0; i < RIVALS; i++) {
		if (!fork_named("rival")) {
			planted_compute(FAULT_MS);
			_exit(0);
		}
	}
	planted_compute(FAULT_MS / 2);
}

int main(int argc, char **argv)
{
	static const struct {
		const char *name;
		void (*plant)(void);
	} faults[] = {
		{ "exit", await_exit },	  { "pipe", await_pipe },	 { "exec", await_exec },
		{ "timer", await_timer }, { "lookups", look_for_files }, { "rivals", share_a_cpu },
	};

	planted_begin();
	planted_compute(40);

	struct clocks start = clocks_now();

	for (size_t i = 0; argc > 1 && i < sizeof(faults) / sizeof(faults[0]); i++)
		if (strcmp(argv[1], faults[i].name) == 0)
			faults[i].plant();
	truth_clocks("fault", clocks_since(start));
	planted_finish();
	truth_write();
	return 0;
}
