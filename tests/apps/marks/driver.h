/* A stand-in for a board's EGL library, for where there is no display. */
#pragma once

typedef unsigned int damage_function(void *display, void *surface, const int *boxes, int count);

unsigned int eglSwapBuffers(void *display, void *surface);
damage_function eglSwapBuffersWithDamageKHR;
void *eglGetProcAddress(const char *name);
