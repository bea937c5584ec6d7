#include "report/html.h"

#include "report/json.h"
#include "report/page.h"

int report_html(FILE *out, const struct result *result)
{
	json_auto_t *data = report_json_document(result);

	return page_write(out, "report", data);
}
