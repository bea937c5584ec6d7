#include "report/json_parts.h"

void json_add_waits(json_t *object, const struct result *result __attribute__((unused)),
		    const struct result_phase *phase __attribute__((unused)))
{
	put(object, "waits", json_null());
}
