/* main() and the first frame. Each call is passed on by a tail call, and so leaves no frame. */
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

#include "preload/preload.h"

#define ACTIVATE "_ZN11QMetaObject8activateEP7QObjectPKS_iPPv"
#define CLASS_NAME "_ZNK11QMetaObject9classNameEv"
#define FRAME_SWAPPED 0 /* its index among QQuickWindow's signals, in Qt 5 and 6 */

typedef int main_function(int argc, char **argv, char **environment);
typedef int start_function(main_function *program, int argc, char **argv, void *init, void *fini,
			   void *loader_fini, void *stack_end);
typedef void activate_function(void *sender, const void *meta, int signal, void **arguments);

MARKER(marker_main, MARKER_MAIN)
MARKER(marker_frame, MARKER_FRAME)

/* The unwind tables name these but never call them; real ones would need libgcc_s. */
__attribute__((visibility("hidden"))) const char __aeabi_unwind_cpp_pr0, __aeabi_unwind_cpp_pr1;

static main_function *real_main;

void *find_hidden(const char *name, const char *const *libraries)
{
	void *found = dlsym(RTLD_NEXT, name);

	for (; !found && libraries && *libraries; libraries++) {
		void *library = dlopen(*libraries, RTLD_LAZY | RTLD_NOLOAD);

		found = library ? dlsym(library, name) : NULL;
	}
	return found;
}

/* The program's constructors run between __libc_start_main() and this. */
static int marked_main(int argc, char **argv, char **environment)
{
	marker_main(0);
	return real_main(argc, argv, environment);
}

start_function __libc_start_main;
int __libc_start_main(main_function *program, int argc, char **argv, void *init, void *fini,
		      void *loader_fini, void *stack_end)
{
	start_function *real = find_hidden("__libc_start_main", NULL);

	real_main = program;
	return real(marked_main, argc, argv, init, fini, loader_fini, stack_end);
}

/* Qt Quick calls frameSwapped() directly, but that emits its signal through Qt Core. */
activate_function activate __asm__(ACTIVATE);
void activate(void *sender, const void *meta, int signal, void **arguments)
{
	static const char *const cores[] = { "libQt6Core.so.6", "libQt5Core.so.5", NULL };
	static const char *(*class_name)(const void *meta);
	static activate_function *real;
	static bool drawn;

	if (!__atomic_load_n(&real, __ATOMIC_ACQUIRE)) {
		class_name = find_hidden(CLASS_NAME, cores);
		__atomic_store_n(&real, find_hidden(ACTIVATE, cores), __ATOMIC_RELEASE);
	}
	if (!drawn && signal == FRAME_SWAPPED && !arguments && class_name &&
	    strcmp(class_name(meta), "QQuickWindow") == 0) {
		drawn = true;
		marker_frame(0);
	}
	real(sender, meta, signal, arguments);
}
