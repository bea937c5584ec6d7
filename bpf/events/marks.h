/* The part of events.h about marks. */
#pragma once

enum mark_kind {
	MARK_EXEC,
	MARK_MAIN,
	MARK_END,
	MARK_STOP,
};

/* Counters that could not be read are NOT_MEASURED. */
struct mark_event {
	struct event_head head; /* mark_kind */
	__u64 time_ns;
	__u64 image_ns; /* the time of its process's exec or fork */
	__u64 minor_faults;
	__u64 major_faults;
	__u64 anon_pages;
	__u64 file_pages;
	__u64 shmem_pages;
	__u64 brk_pages;
	__u64 stack_pages;
	__u64 peak_pages;
	__u32 pid;
	__u32 counters_lag; /* the kernel's per-CPU parts could not be added */
};

_Static_assert(sizeof(struct mark_event) == 96, "layout");
