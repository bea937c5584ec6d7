/*
 * Unwinds the kernel's stack of a sleeper on 32-bit ARM: see bpf/sleepers.h. The kernel's tables
 * cannot be found from outside, so its code is read through BPF and walked like a program's.
 */
#pragma once

#include "binary/elf/file.h"
#include "capture/tracer/tracer.h"

struct kernel_walk {
	ARRAY(struct kernel_piece {
		uint32_t number;
		struct elf_file *code;
	})
	pieces;
};

/* Gives what a kernel with frame pointers would have sent of that wait's stack. */
struct wait_event kernel_walk_unwind(struct kernel_walk *walk, struct tracer *tracer,
				     const struct sleeper_event *sleeper);
void kernel_walk_clear(struct kernel_walk *walk);
