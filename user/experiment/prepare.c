#include "experiment/prepare.h"

#include <sys/wait.h>

#include "base/interrupt.h"
#include "base/log.h"
#include "base/status.h"

int prepare_run(const char *command, const struct identity *user, const struct strv *environment)
{
	int status = 0;
	pid_t pid = fork();

	if (pid == 0) {
		dup2(STDERR_FILENO, STDOUT_FILENO);
		if (identity_assume(user) == 0)
			execle("/bin/sh", "sh", "-c", command, NULL, environment->items);
		_exit(STATUS_NOT_EXECUTABLE);
	}
	if (pid < 0 || TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
		return log_error(negative_errno(), "cannot run --prepare: %m.");
	if (status == 0 || interrupt_signal())
		return 0;
	return log_error(
		ERROR_USAGE,
		"--prepare failed with %s %d: %s. Mend it, or end it with `|| true` if that "
		"does not matter.",
		WIFEXITED(status) ? "status" : "signal",
		WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status), command);
}
