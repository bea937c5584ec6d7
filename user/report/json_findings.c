#include "report/json_parts.h"

void json_add_findings(json_t *root, const struct result *result __attribute__((unused)))
{
	put(root, "findings", json_null());
}
