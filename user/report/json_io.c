#include "report/json_parts.h"

void json_add_io(json_t *object, const struct result *result __attribute__((unused)),
		 const struct result_phase *phase)
{
	json_t *io = pair("read_bytes", count(phase->read_bytes), "requests",
			  count(phase->read_requests));

	put(io, "files", json_null());
	put(object, "io", io);
}
