#include "report/json_parts.h"

void json_add_live(json_t *root, const struct result *result __attribute__((unused)))
{
	put(root, "live", json_null());
}
