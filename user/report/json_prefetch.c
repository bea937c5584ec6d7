#include "report/json_parts.h"

void json_add_prefetch(json_t *root, const struct result *result __attribute__((unused)))
{
	put(root, "prefetch", json_null());
}
