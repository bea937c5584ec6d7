/* Variables that release what they hold when they go out of scope. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static inline void cleanup_free(void *pointer)
{
	free(*(void **)pointer);
}

static inline void cleanup_close(int *fd)
{
	if (*fd >= 0)
		close(*fd);
	*fd = -1;
}

static inline void cleanup_fclose(FILE **file)
{
	if (*file)
		fclose(*file);
}

#define auto_free __attribute__((cleanup(cleanup_free)))
#define auto_close __attribute__((cleanup(cleanup_close)))
#define auto_fclose __attribute__((cleanup(cleanup_fclose)))

/* DEFINE_CLEANUP(thing) lets `auto_drop(thing) struct thing *t` call thing_free(t). */
#define DEFINE_CLEANUP(name)                                     \
	static inline void cleanup_##name(struct name **pointer) \
	{                                                        \
		name##_free(*pointer);                           \
	}
#define auto_drop(name) __attribute__((cleanup(cleanup_##name)))

/* Moves ownership out of a variable. */
#define take_ptr(variable)                            \
	({                                            \
		typeof(variable) taken_ = (variable); \
		(variable) = NULL;                    \
		taken_;                               \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
