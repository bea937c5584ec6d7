#include "capture/io/kernel_walk.h"

#include <elf.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "binary/code/arm_instruction.h"
#include "binary/unwind/unwind.h"

#define PIECE_BYTES (32U << 10)
/* On either side, for the functions that cross a piece's end. */
#define MARGIN_BYTES (8U << 10)
/*
 * The kernel's code and its modules lie this close to the scheduler. Further on come the registers
 * of devices, which a wrong step must not make us read.
 */
#define REACH_BYTES (48U << 20)
#define FIRST_SAVED_REGISTER 4

/* The least file that the unwinder takes. */
struct piece_image {
	Elf32_Ehdr header;
	Elf32_Phdr segment;
	char code[MARGIN_BYTES + PIECE_BYTES + MARGIN_BYTES];
};

static struct elf_file *read_piece(struct tracer *tracer, uint32_t number)
{
	auto_free struct piece_image *image = xnew(struct piece_image);
	uint32_t start = number * PIECE_BYTES - MARGIN_BYTES;
	struct elf_file *file = NULL;

	image->header = (Elf32_Ehdr){ .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32,
						   ELFDATA2LSB, EV_CURRENT },
				      .e_type = ET_EXEC,
				      .e_machine = EM_ARM,
				      .e_version = EV_CURRENT,
				      .e_phoff = offsetof(struct piece_image, segment),
				      .e_ehsize = sizeof(image->header),
				      .e_phentsize = sizeof(image->segment),
				      .e_phnum = 1 };
	image->segment = (Elf32_Phdr){ .p_type = PT_LOAD,
				       .p_offset = offsetof(struct piece_image, code),
				       .p_vaddr = start,
				       .p_filesz = sizeof(image->code),
				       .p_memsz = sizeof(image->code),
				       .p_flags = PF_R | PF_X };
	for (uint32_t at = 0; at < sizeof(image->code); at += KERNEL_READ_BYTES)
		tracer_read_kernel(tracer, start + at, image->code + at);
	elf_file_open_memory(image, sizeof(*image), &file);
	return file;
}

static struct elf_file *code_around(struct kernel_walk *walk, struct tracer *tracer,
				    uint32_t address)
{
	uint32_t number = address / PIECE_BYTES;

	array_for_each(piece, &walk->pieces)
		if (piece->number == number)
			return piece->code;

	struct elf_file *code = read_piece(tracer, number);

	array_push(&walk->pieces, (struct kernel_piece){ number, code });
	return code;
}

static bool read_stack(void *context, uint64_t address, void *out, size_t size)
{
	const struct sleeper_event *sleeper = context;
	uint64_t offset = (uint32_t)address - sleeper->saved.sp;

	if (offset + size > MIN(sleeper->stack_bytes, sizeof(sleeper->stack)))
		return false;
	memcpy(out, sleeper->stack + offset, size);
	return true;
}

static struct unwind_frame saved_frame(const struct saved_registers *saved)
{
	struct unwind_frame frame = { .pc = saved->pc & ~1U,
				      .registers[ARM_SP] = saved->sp,
				      .known = 1U << ARM_SP,
				      .thumb = saved->pc & 1 };

	for (size_t i = 0; i < ARRAY_SIZE(saved->kept); i++) {
		frame.registers[FIRST_SAVED_REGISTER + i] = saved->kept[i];
		frame.known |= 1U << (FIRST_SAVED_REGISTER + i);
	}
	return frame;
}

struct wait_event kernel_walk_unwind(struct kernel_walk *walk, struct tracer *tracer,
				     const struct sleeper_event *sleeper)
{
	struct wait_event wait = { { EVENT_WAIT, .tid = sleeper->head.tid }, sleeper->time_ns };
	const struct unwind_memory memory = { read_stack, (void *)sleeper };
	struct unwind_frame frame = saved_frame(&sleeper->saved);
	enum unwind_result result = sleeper->stack_bytes ? UNWIND_CALLER : UNWIND_FAILED;

	while (result == UNWIND_CALLER && wait.frames < KERNEL_FRAMES &&
	       frame.pc + REACH_BYTES - sleeper->saved.pc < 2ULL * REACH_BYTES) {
		struct elf_file *code = code_around(walk, tracer, frame.pc);
		uint64_t address = frame.pc;

		result = code ? unwind_step(code, 0, &memory, &frame) : UNWIND_FAILED;
		if (result != UNWIND_NO_CALL)
			wait.kernel_stack[wait.frames++] = address;
	}
	return wait;
}

void kernel_walk_clear(struct kernel_walk *walk)
{
	array_for_each(piece, &walk->pieces)
		elf_file_free(piece->code);
	array_free(&walk->pieces);
}
