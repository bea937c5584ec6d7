#include "driver.h"

#include <string.h>

unsigned int eglSwapBuffers(void *display, void *surface)
{
	return display && surface;
}

unsigned int eglSwapBuffersWithDamageKHR(void *display, void *surface, const int *boxes, int count)
{
	return display && surface && (boxes || !count);
}

void *eglGetProcAddress(const char *name)
{
	return strcmp(name, "eglSwapBuffersWithDamageKHR") == 0 ? eglSwapBuffersWithDamageKHR
								: NULL;
}
