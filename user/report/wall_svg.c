#include "report/wall_svg.h"

#include "report/output.h"

int report_wall_svg(FILE *out, const struct result *result __attribute__((unused)))
{
	fputs("<svg xmlns=\"http://www.w3.org/2000/svg\"/>\n", out);
	return output_finish(out);
}
