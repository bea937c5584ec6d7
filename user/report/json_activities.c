#include "report/json_parts.h"

void json_add_activities(json_t *object, const struct result_phase *phase __attribute__((unused)))
{
	put(object, "activities", json_null());
}
