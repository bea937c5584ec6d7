/* Does one thing after another, and notes the time of each under its activity's name. */
#include <dlfcn.h>
#include <poll.h>
#include <stddef.h>

#include "planted.h"

__attribute__((constructor)) static void construct(void)
{
	struct clocks start = clocks_now();

	planted_compute(60);
	truth_clocks("before_main", clocks_since(start));
}

static void *load(const char *name)
{
	void *library = dlopen(name, RTLD_NOW);

	require(library != NULL, name);
	return library;
}

int main(void)
{
	planted_begin();

	void (*library_compute)(int64_t) = dlsym(load("libdoing-slow.so"), "library_compute");
	struct clocks start = clocks_now();

	while (thread_cpu_ns() < start.cpu_ns + 90 * MS)
		for (int i = 0; i < 20; i++)
			dlclose(load("libdoing-empty.so"));
	truth_clocks("plugins", clocks_since(start));

	start = clocks_now();
	planted_compute(100);
	planted_sleep(20);
	truth_clocks("own_code", clocks_since(start));

	start = clocks_now();
	library_compute(70);
	truth_clocks("unclassified", clocks_since(start));

	start = clocks_now();
	poll(NULL, 0, 50);
	truth_clocks("event_loop", clocks_since(start));

	planted_finish();
	truth_write();
	return 0;
}
