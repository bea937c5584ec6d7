#include "report/trace.h"

#include "report/output.h"

int report_trace(FILE *out, const struct result *result __attribute__((unused)))
{
	fputs("{\"traceEvents\":[]}\n", out);
	return output_finish(out);
}
