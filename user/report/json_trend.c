#include "report/json_parts.h"

void json_add_trend(json_t *root, const struct result *result __attribute__((unused)))
{
	put(root, "follow", json_null());
}
