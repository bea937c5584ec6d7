/* From copied stack memory to the recording's stacks. The memory itself is never recorded. */
#pragma once

#include "capture/jit_names.h"

struct stacks {
	struct recording *rec;
	struct stack_copy *copies;
	struct known_frame *frames;
	struct jit_names jit;
};

void stacks_clear(struct stacks *stacks);

void stacks_add_block(struct stacks *stacks, const struct stack_block_event *event);
/* Drops the copy of a thread that has ended. */
void stacks_forget(struct stacks *stacks, uint32_t tid);
/* Unwinds the thread's copy as it stands, and returns the stack's id. */
uint32_t stacks_unwind(struct stacks *stacks, const struct stack_done_event *done,
		       const struct image *image, uint64_t time_ns);
