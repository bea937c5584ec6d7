/* The part of events.h about what a thread waits for. */
#pragma once

#define KERNEL_FRAMES 24
#define WAIT_NAME_BYTES 108 /* the longest address of a local socket */

/* How to find what a system call blocks on. */
enum blocking {
	BLOCKS_SOMEWHERE, /* only the kernel's stack tells */
	BLOCKS_PLAINLY,	  /* the call itself says all */
	/* These change a folder. The path that is made or removed is: */
	BLOCKS_ON_PATH,	     /* the first argument */
	BLOCKS_ON_PATH_AT,   /* the first two, of which one is a directory's descriptor */
	BLOCKS_ON_TARGET,    /* the second */
	BLOCKS_ON_TARGET_AT, /* the third and the fourth */
	BLOCKS_ON_DESCRIPTOR,
	BLOCKS_ON_WRITE, /* likewise, and a wait for storage is reported too */
	BLOCKS_ON_POLLED,
};

enum wait_object {
	OBJECT_NONE,
	OBJECT_FILE,
	OBJECT_DEVICE,
	OBJECT_PIPE,
	OBJECT_LOCAL_SOCKET,
	OBJECT_NETWORK_SOCKET,
	OBJECT_ANONYMOUS,
};

/* Tells more of the thread's switch-out at this very time. It is cut after the part in use. */
struct wait_event {
	struct event_head head; /* wait_object */
	__u64 time_ns;
	__u64 file; /* 0 if the object has no path */
	__u16 port; /* of a network socket's peer, in the network's byte order */
	__u16 name_bytes;
	__u32 frames;
	union {
		__u64 kernel_stack[KERNEL_FRAMES]; /* innermost first */
		char name[WAIT_NAME_BYTES];
	};
};

_Static_assert(sizeof(struct wait_event) == 32 + 8 * KERNEL_FRAMES, "layout");

#define SLEEPER_STACK_BYTES 1280
#define KERNEL_READ_BYTES 4096

/* The start of 32-bit ARM's struct cpu_context_save. */
struct saved_registers {
	__u32 kept[8]; /* r4 to r11 */
	__u32 sp, pc;
};

/* Has the time of the thread's switch-out, but comes just before its switch-in. */
struct sleeper_event {
	struct event_head head;
	__u64 time_ns;
	struct saved_registers saved;
	__u64 stack_bytes;
	char stack[SLEEPER_STACK_BYTES]; /* the kernel's, from `sp` up */
};

_Static_assert(sizeof(struct sleeper_event) == 64 + SLEEPER_STACK_BYTES, "layout");
