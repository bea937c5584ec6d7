/* The system calls that work on files, by this processor's numbers. */
#pragma once

#include "events.h"

/* Sets the call_kind of each. */
void file_calls_classify(__u8 calls[MAX_SYSCALLS]);
