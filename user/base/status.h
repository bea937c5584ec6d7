/* The exit statuses. Scripts depend on them. */
#pragma once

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
