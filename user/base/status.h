/* The exit statuses. Scripts depend on them. */
#pragma once

#include <errno.h>

enum exit_status {
	STATUS_MEASURED = 0,
	STATUS_REGRESSION = 1,
	STATUS_USAGE = 2,  /* bad usage or a bad input file */
	STATUS_CANNOT = 3, /* cannot trace or cannot write here */
	STATUS_NO_MARK = 4,
	STATUS_NOT_EXECUTABLE = 126,
	STATUS_NOT_FOUND = 127,
	STATUS_SIGNAL_BASE = 128,
};

/* Errors that decide the exit status. No system call that we make returns them. */
#define ERROR_USAGE (-EDOM)
#define ERROR_NOT_FOUND (-ENOPKG)
#define ERROR_NOT_EXECUTABLE (-ELIBEXEC)

static inline enum exit_status status_of_error(int error)
{
	switch (error) {
	case ERROR_USAGE:
		return STATUS_USAGE;
	case ERROR_NOT_FOUND:
		return STATUS_NOT_FOUND;
	case ERROR_NOT_EXECUTABLE:
		return STATUS_NOT_EXECUTABLE;
	default:
		return STATUS_CANNOT;
	}
}
