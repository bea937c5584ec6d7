/* Calls functions before main(), in it, in a plugin, and after its end mark. */
#include <dlfcn.h>
#include <string.h>

#include "driver.h"
#include "moments.h"

#define FUNCTION(name)                               \
	void name(void);                             \
	PROBED void name(void)                       \
	{                                            \
		__asm__ volatile("" : : "r"(#name)); \
	}

FUNCTION(early)
FUNCTION(hot)
FUNCTION(ready)
FUNCTION(later)
FUNCTION(never)

__attribute__((constructor)) static void construct(void)
{
	NOTED("early", early());
	note("main", "before");
}

/* A probe is a changed instruction. Returns whether it went away. */
static int await_removal(void (*function)(void), void (*unprobed)(void))
{
	for (int tries = 0; tries < 2000; tries++) {
		if (*(const volatile char *)function == *(const volatile char *)unprobed)
			return 1;
		planted_sleep(5);
	}
	return 0;
}

static void draw(void)
{
	static char display, surfaces[2];
	damage_function *with_damage = eglGetProcAddress("eglSwapBuffersWithDamageKHR");

	NOTED("first", eglSwapBuffers(&display, &surfaces[0]));
	eglSwapBuffers(&display, &surfaces[0]);
	NOTED("second", with_damage(&display, &surfaces[1], NULL, 0));
}

int main(int argc, char **argv)
{
	note("main", "after");
	NOTED("hot", hot());
	for (int i = 0; i < 100; i++)
		hot();
	for (int i = 1; i < argc; i++) {
		if (strcmp(argv[i], "draw") == 0) {
			draw();
		} else if (strcmp(argv[i], "await-removal") == 0) {
			truth_number("removed", await_removal(hot, never));
		} else {
			void *plugin = dlopen(argv[i], RTLD_NOW);
			void (*run)(void) = plugin ? dlsym(plugin, "plugin_ready") : NULL;

			require(run != NULL, "no such plugin");
			NOTED("plugin_ready", run());
		}
	}
	NOTED("ready", ready());
	NOTED("later", later());
	truth_write();
	return 0;
}
