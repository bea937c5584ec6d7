/*
 * Strains a tracer, one step for each line of stdin, such as `flood=300`. It answers with an empty
 * line in main() and after each step, so that a test can stall the tracer in between.
 */
#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "planted.h"

#define CANARY "StackCanary-7f3a"
#define STACK_BITS 17
#define MAX_RELAY 1000

static char **arguments;
static sem_t batons[MAX_RELAY + 1];

static void *serve(void *unused);

static pthread_t start_thread(void *(*run)(void *), void *argument)
{
	pthread_attr_t attr;
	pthread_t thread;

	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, 128 << 10);
	require(pthread_create(&thread, &attr, run, argument) == 0, "pthread_create");
	return thread;
}

static long voluntary_switches(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	return usage.ru_nvcsw;
}

/* So short a sleep can be over before it has begun. */
static void leave_cpu(void)
{
	long before = voluntary_switches();

	for (int us = 8; voluntary_switches() == before; us *= 2)
		usleep(us);
}

/* Each round changes 32 kB of the stack, which the next switch sends. */
PLANTED static void strain_flood(int64_t rounds)
{
	struct {
		char canary[120];
		int64_t time_ns;
	} cells[256];

	while (rounds--) {
		for (int i = 0; i < 256; i++) {
			strcpy(cells[i].canary, CANARY);
			cells[i].time_ns = wall_ns();
		}
		__asm__ volatile("" : : "r"(cells) : "memory");
		leave_cpu();
	}
}

static void strain_zero(unsigned int bits);
static void strain_one(unsigned int bits);

/* Spells the bits below the highest one in stack frames. */
static inline __attribute__((always_inline)) void spell(unsigned int bits)
{
	if (bits == 1)
		leave_cpu();
	else
		(bits & 1 ? strain_one : strain_zero)(bits >> 1);
}

PLANTED static void strain_zero(unsigned int bits)
{
	spell(bits);
}

PLANTED static void strain_one(unsigned int bits)
{
	spell(bits);
}

static void vary_stacks(int64_t count)
{
	for (unsigned int i = 0; i < count; i++)
		spell(1U << STACK_BITS | i);
}

PLANTED static void strain_descend(int64_t kb)
{
	char frame[4096];

	memset(frame, 1, sizeof(frame));
	if (kb > 0)
		strain_descend(kb - 4);
	else
		planted_sleep(200);
	__asm__ volatile("" : : "r"(frame) : "memory");
}

static void *run_leg(void *argument)
{
	sem_t *baton = argument;

	sem_wait(baton);
	planted_compute(1);
	sem_post(baton + 1);
	return NULL;
}

/* All the threads exist at once, and each computes for a millisecond in its turn. */
static void relay(int64_t count)
{
	require(count <= MAX_RELAY, "too many threads");
	for (int i = 0; i <= count; i++)
		sem_init(&batons[i], 0, 0);
	for (int i = 0; i < count; i++)
		start_thread(run_leg, &batons[i]);
	sem_post(&batons[0]);
	sem_wait(&batons[count]);
}

static void *idle(void *unused)
{
	(void)unused;
	for (;;)
		pause();
	return NULL;
}

static void crowd(int64_t count)
{
	while (count--)
		start_thread(idle, NULL);
}

static void *pass_end_mark(void *unused)
{
	planted_end();
	return unused;
}

static void mark_aside(int64_t count)
{
	while (count--)
		pthread_join(start_thread(pass_end_mark, NULL), NULL);
}

/* A new thread takes the next steps. This one exits, or else never runs again. */
static void hand_over(int64_t exits)
{
	start_thread(serve, NULL);
	if (exits)
		pthread_exit(NULL);
	idle(NULL);
}

static void spawn(int64_t count)
{
	while (count--) {
		pid_t child = fork();

		if (child == 0)
			_exit(execl("/bin/true", "true", NULL));
		require(child > 0 && waitpid(child, NULL, 0) == child, "fork");
	}
}

static void exec_again(int64_t unused)
{
	(void)unused;
	execv(arguments[0], arguments);
	require(0, "execv");
}

static void finish(int64_t unused)
{
	(void)unused;
	planted_finish();
	truth_write();
}

static void take_step(char *line)
{
	static const struct {
		const char *name;
		void (*take)(int64_t amount);
	} steps[] = {
		{ "compute", planted_compute },
		{ "sleep", planted_sleep },
		{ "flood", strain_flood },
		{ "stacks", vary_stacks },
		{ "descend", strain_descend },
		{ "relay", relay },
		{ "crowd", crowd },
		{ "mark-aside", mark_aside },
		{ "hand-over", hand_over },
		{ "spawn", spawn },
		{ "exec", exec_again },
		{ "finish", finish },
	};
	const char *name = strsep(&line, "=");

	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		if (strcmp(name, steps[i].name) != 0)
			continue;

		struct clocks start = clocks_now();

		steps[i].take(line ? strtoll(line, NULL, 10) : 0);
		if (steps[i].take == planted_compute || steps[i].take == planted_sleep)
			truth_clocks(name, clocks_since(start));
		return;
	}
	require(0, name);
}

static void *serve(void *unused)
{
	char line[64];

	for (;;) {
		require(write(STDOUT_FILENO, "\n", 1) == 1, "stdout");

		/* The next line is not sent before this one is answered. */
		ssize_t got = read(STDIN_FILENO, line, sizeof(line));

		if (got <= 0)
			_exit(0);
		line[got - 1] = '\0';
		take_step(line);
	}
	return unused;
}

int main(int argc, char **argv)
{
	(void)argc;
	planted_begin();
	arguments = argv;
	prctl(PR_SET_TIMERSLACK, 1);
	serve(NULL);
}
