/* The beginning of a look-up. Two programs on one tracepoint cost far more than one. */
#pragma once

#include "files.h"

static __always_inline void begin_lookup(__u32 syscall)
{
	struct thread *thread =
		kind_of_call(syscall) >= CALL_PATH ? find_thread(current_tid()) : NULL;

	if (thread)
		thread->lookup_ns = bpf_ktime_get_ns();
}
