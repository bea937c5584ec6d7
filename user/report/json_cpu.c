#include "report/json_parts.h"

void json_add_threads(json_t *root, const struct result *result)
{
	json_t *threads = result->reached_main ? json_array() : json_null();

	array_for_each(thread, &result->threads) {
		if (!thread->measured)
			continue;

		json_t *item = pair("tid", count(thread->tid), "name", text(thread->name));

		put(item, "cpu_ms", ms(thread->cpu_ns));
		put(item, "io_wait_ms", ms(thread->io_wait_ns));
		put(item, "path_ms", ms(thread->path_ns));
		append(threads, item);
	}
	put(root, "threads", threads);
}

void json_add_libraries(json_t *object, const struct result_phase *phase __attribute__((unused)))
{
	put(object, "libraries", json_null());
}
