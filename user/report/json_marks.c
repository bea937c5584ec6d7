#include "report/json_parts.h"

void json_add_marks(json_t *root, const struct result *result __attribute__((unused)))
{
	put(root, "marks", json_null());
}
