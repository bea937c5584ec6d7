/*
 * Draws in two X windows with the real EGL or GLX, which it loads by dlopen. Its arguments are the
 * function to swap with, and "dlsym" or "proc" for how to find it.
 */
#include <EGL/egl.h>
#include <GL/glx.h>
#include <dlfcn.h>
#include <string.h>

#include "moments.h"

#define CALL(function) ((typeof(function) *)dlsym(library, #function))

typedef void swap_function(void *display, void *surface, const int *boxes, int count);

static void *library;
static Display *x;

static Window new_window(void)
{
	Window window = XCreateSimpleWindow(x, DefaultRootWindow(x), 0, 0, 64, 64, 0, 0, 0);

	XMapWindow(x, window);
	return window;
}

static void draw(const char *name, swap_function *swap, void *display, void *surface)
{
	NOTED(name, swap(display, surface, NULL, 0));
	swap(display, surface, NULL, 0);
}

static void draw_with_egl(swap_function *swap)
{
	static const EGLint wanted[] = { EGL_RED_SIZE, 8, EGL_NONE };
	EGLDisplay display = CALL(eglGetDisplay)(x);
	EGLConfig config = NULL;
	EGLint count = 0;

	require(CALL(eglInitialize)(display, NULL, NULL) &&
			CALL(eglChooseConfig)(display, wanted, &config, 1, &count) && count,
		"no EGL");

	EGLContext context = CALL(eglCreateContext)(display, config, NULL, NULL);

	for (int i = 0; i < 2; i++) {
		EGLSurface surface =
			CALL(eglCreateWindowSurface)(display, config, new_window(), NULL);

		require(CALL(eglMakeCurrent)(display, surface, surface, context) != 0,
			"no surface");
		draw(i ? "second" : "first", swap, display, surface);
	}
}

static void draw_with_glx(swap_function *swap)
{
	int wanted[] = { GLX_RGBA, GLX_DOUBLEBUFFER, None };
	XVisualInfo *visual = CALL(glXChooseVisual)(x, DefaultScreen(x), wanted);

	require(visual != NULL, "no GLX");

	GLXContext context = CALL(glXCreateContext)(x, visual, NULL, True);

	for (int i = 0; i < 2; i++) {
		Window window = new_window();

		require(CALL(glXMakeCurrent)(x, window, context), "no drawable");
		draw(i ? "second" : "first", swap, x, (void *)window);
	}
}

__attribute__((constructor)) static void construct(void)
{
	note("main", "before");
}

int main(int argc, char **argv)
{
	note("main", "after");
	require(argc == 3, "name a function, and dlsym or proc");

	int is_egl = argv[1][0] == 'e';

	x = XOpenDisplay(NULL);
	library = dlopen(is_egl ? "libEGL.so.1" : "libGL.so.1", RTLD_NOW);
	require(x && library, "no display, or no library");

	void *(*find)(const char *) =
		dlsym(library, is_egl ? "eglGetProcAddress" : "glXGetProcAddressARB");

	(is_egl ? draw_with_egl : draw_with_glx)(
		strcmp(argv[2], "proc") == 0 ? find(argv[1]) : dlsym(library, argv[1]));
	truth_write();
	return 0;
}
