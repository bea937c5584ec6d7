#include "report/pprof.h"

#include "report/output.h"

int report_pprof(FILE *out, const struct result *result __attribute__((unused)))
{
	return output_finish(out);
}
