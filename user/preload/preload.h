/*
 * The libraries that a program preloads on 32-bit ARM, where the kernel cannot probe Thumb code.
 *
 * They are ARM-mode code that calls empty marker functions, on which the tracer puts its uprobes.
 * Without a tracer they only pass calls on. They name no symbol version, so that they load with
 * whichever C library the board has.
 */
#pragma once

#define MARKER_MAIN "mtrace_marker_main"
#define MARKER_FRAME "mtrace_marker_frame"
#define MARKER_ALLOCATE "mtrace_marker_allocate" /* takes the size */
#define MARKER_FREE "mtrace_marker_free"	 /* takes the pointer */

/* Defines a function that is never inlined, merged with another, or replaced by another file's. */
#define MARKER(function, name)                                                                \
	__attribute__((noipa, visibility("protected"))) void function(unsigned long) __asm__( \
		name);                                                                        \
	void function(unsigned long argument)                                                 \
	{                                                                                     \
		__asm__ volatile("" : : "r"(argument) : "memory");                            \
	}

/* The definition of `name` that ours hides, also in one of `libraries` that was opened privately.
 */
__attribute__((visibility("hidden"))) void *find_hidden(const char *name,
							const char *const *libraries);
