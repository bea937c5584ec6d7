#include "base/interrupt.h"

#include <signal.h>
#include <stddef.h>

static volatile sig_atomic_t caught;

static void remember(int number)
{
	if (!caught)
		caught = number;
}

static void pass_over(int number)
{
	(void)number;
}

static void catch_unless_ignored(int number, void (*handler)(int))
{
	struct sigaction old;

	if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_IGN)
		signal(number, handler);
}

void interrupt_catch(void)
{
	signal(SIGINT, remember);
	signal(SIGTERM, remember);
	catch_unless_ignored(SIGHUP, remember);
	catch_unless_ignored(SIGPIPE, pass_over);
	catch_unless_ignored(SIGXFSZ, pass_over);
	/* Inherited as ignored, it would hide our children's exit statuses. */
	signal(SIGCHLD, SIG_DFL);
}

int interrupt_signal(void)
{
	return caught;
}
