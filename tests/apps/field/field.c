/*
 * Does what its arguments say, in order, and then passes the end mark. Only `alloc`, `plugin` and
 * `noise` allocate.
 *
 *   sleep=MS, compute=MS, alloc=BLOCKS, plugin=PATH, describe
 *   gate=FIFO     waits until someone has opened FIFO for writing and closed it
 *   exec, spawn   runs itself with the remaining arguments: in this process, or in a child
 *   daemon        goes on in a grandchild with a session of its own
 *   child         leaves an idle copy of itself behind
 *   noise         passes the mark, computes, allocates and reads until it is killed
 *   exit=STATUS, crash
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../planted/planted.h"

#ifndef ALLOCATE
#define ALLOCATE malloc
#endif
#define BLOCK_BYTES 100
/* So that a failed test leaves nothing behind for long. */
#define LIFETIME_S 120

void *ALLOCATE(size_t size);

static void *volatile sink;

PLANTED static void field_allocate(int64_t blocks)
{
	while (blocks--)
		sink = ALLOCATE(BLOCK_BYTES);
}

static void accept_sigterm(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	alarm(LIFETIME_S);
}

PLANTED static void field_noise(void)
{
	accept_sigterm();
	planted_prepare_reads();
	for (;;) {
		planted_end();
		planted_compute(1);
		planted_read(0);
		sink = malloc(BLOCK_BYTES);
		free(sink);
	}
}

static void pass_gate(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char byte;

	require(fd >= 0 && read(fd, &byte, 1) == 0, path);
	close(fd);
}

static void run_plugin(const char *path)
{
#ifdef NO_PLUGINS
	require(0, path);
#else
	void *plugin = dlopen(path, RTLD_NOW);
	void (*run)(void) = plugin ? (void (*)(void))dlsym(plugin, "plugin_run") : NULL;
	const char *slash = strrchr(path, '/');

	require(run != NULL, path);
	if (!run)
		return;
	truth_number(slash ? slash + 1 : path, (intptr_t)run);
	run();
	dlclose(plugin);
#endif
}

static void describe(void)
{
	static const char *const variables[] = { "HOME", "USER", "LOGNAME", "LD_PRELOAD" };
	char text[4096] = "";
	struct rlimit files;

	for (int fd = 0; fd < 1024; fd++)
		if (fcntl(fd, F_GETFD) >= 0)
			snprintf(text + strlen(text), sizeof(text) - strlen(text), "%d ", fd);
	truth_text("descriptors", text);
	read_text("/proc/self/status", text, sizeof(text));
	truth_text("status", text);
	read_text("/proc/self/stat", text, sizeof(text));
	truth_text("stat", text);
	getrlimit(RLIMIT_NOFILE, &files);
	truth_number("max_files", (int64_t)files.rlim_cur);
	for (size_t i = 0; i < sizeof(variables) / sizeof(variables[0]); i++)
		truth_text(variables[i], getenv(variables[i]) ?: "");
	truth_number("read_bytes", read_number("/proc/self/io", "read_bytes:"));
}

static void run_again(char **rest, char *name, int in_child)
{
	pid_t child = in_child ? fork() : 0;

	rest[0] = name;
	if (child == 0)
		require(execv("/proc/self/exe", rest) == 0, "exec");
	require(waitpid(child, NULL, 0) == child, "waitpid");
	exit(0);
}

static void daemonise(void)
{
	if (fork())
		exit(0);
	setsid();
	if (fork())
		exit(0);
}

static void leave_child(void)
{
	if (fork())
		return;
	accept_sigterm();
	for (;;)
		pause();
}

/* Exits with `status`, or crashes if that is negative. */
static void end_early(int status)
{
	truth_number("pid", getpid());
	truth_write();
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
	if (status < 0)
		raise(SIGSEGV);
	exit(status);
}

static int is(const char *step, const char *name)
{
	return strcspn(step, "=") == strlen(name) && strncmp(step, name, strlen(name)) == 0;
}

int main(int argc, char **argv)
{
	planted_begin();
	for (int i = 1; i < argc; i++) {
		const char *step = argv[i], *value = strchr(step, '=') ? strchr(step, '=') + 1 : "";
		int64_t number = strtoll(value, NULL, 10);

		if (is(step, "sleep"))
			planted_sleep(number);
		else if (is(step, "compute"))
			planted_compute(number);
		else if (is(step, "alloc"))
			field_allocate(number);
		else if (is(step, "plugin"))
			run_plugin(value);
		else if (is(step, "describe"))
			describe();
		else if (is(step, "gate"))
			pass_gate(value);
		else if (is(step, "exec") || is(step, "spawn"))
			run_again(argv + i, argv[0], is(step, "spawn"));
		else if (is(step, "daemon"))
			daemonise();
		else if (is(step, "child"))
			leave_child();
		else if (is(step, "noise"))
			field_noise();
		else if (is(step, "exit") || is(step, "crash"))
			end_early(is(step, "exit") ? (int)number : -1);
		else
			require(0, step);
	}
	planted_finish();
	truth_write();
	return 0;
}
