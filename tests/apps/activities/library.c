/* A plugin that no rule knows. With SLOW, its constructor takes a while. */
#include "planted.h"

void library_compute(int64_t ms);

void library_compute(int64_t ms)
{
	int64_t end_ns = thread_cpu_ns() + ms * MS;

	while (thread_cpu_ns() < end_ns)
		for (volatile int i = 0; i < 1000000; i++)
			continue;
}

__attribute__((constructor)) static void construct(void)
{
	if (!SLOW)
		return;

	struct clocks start = clocks_now();

	library_compute(40);
	truth_clocks("constructors", clocks_since(start));
}
