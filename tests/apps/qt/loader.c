/* Links no Qt, and draws a frame through the plugin that its argument names. */
#include <dlfcn.h>
#include <stdio.h>
#include <unistd.h>

#include "../planted/planted.h"
#include "window.h"

static int64_t main_ns;

static void on_frame(void)
{
	truth_number("startup_ns", wall_ns() - main_ns);
	/* It can be preempted between a mark and its own reading of the clock. */
	truth_number("queue_ns", clocks_now().queue_ns);
	truth_write();
	_exit(0);
}

int main(int argc, char **argv)
{
	main_ns = wall_ns();
	require(argc == 2, "name a plugin");

	void *plugin = dlopen(argv[1], RTLD_LAZY);
	typeof(window_run) *run = plugin ? dlsym(plugin, "window_run") : NULL;

	if (!run) {
		fprintf(stderr, "%s\n", dlerror());
		return 1;
	}
	return run(1, argv, on_frame);
}
