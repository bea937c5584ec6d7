#include "base/log.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"

void log_line(const char *label, const char *format, ...)
{
	int saved = errno;
	va_list args;

	va_start(args, format);
	auto_free char *message = xvasprintf(format, args);
	va_end(args);

	auto_free char *line = text_printable(message);

	fprintf(stderr, "mtrace-start: %s%s\n", label, line);
	errno = saved;
}

bool log_debugging(void)
{
	return getenv("MTRACE_DEBUG");
}
