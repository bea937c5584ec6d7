/* uthash, set to end the process like every other allocation when memory runs out. */
#pragma once

#include "base/alloc.h"

#define uthash_fatal(message) out_of_memory()
#include <uthash.h>

/* Empties a table whose handle is `hh`, passing each entry to `release`. */
#define hash_free(head, release)                       \
	do {                                           \
		typeof(head) entry_ = (head);          \
		HASH_CLEAR(hh, head);                  \
		while (entry_) {                       \
			void *next_ = entry_->hh.next; \
			release(entry_);               \
			entry_ = next_;                \
		}                                      \
	} while (0)
