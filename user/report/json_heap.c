#include "report/json_parts.h"

void json_add_heap(json_t *root, const struct result *result __attribute__((unused)))
{
	put(root, "heap", json_null());
}
