#include "capture/tracer/arch.h"

/* clang-format off */
const struct arch host_arch =
#if defined(__x86_64__)
	/* orig_ax holds the system call, or -1. */
	{ ELF_ARCH_X86_64, .register_words = 21, .sp_word = 19, .pc_word = 16,
	  .entry_kind_word = 15, .syscall_word = 15, .argument_word = 14,
	  .second_argument_word = 13 };
#elif defined(__aarch64__)
	/* orig_x0 and syscallno follow the user's registers. */
	{ ELF_ARCH_ARM64, .register_words = 34, .sp_word = 31, .pc_word = 32,
	  .entry_kind_word = 35, .syscall_word = 35, .argument_word = 34,
	  .second_argument_word = 1 };
#elif defined(__arm__)
	/* The system call is in r7. Exceptions set orig_r0 to -1. */
	{ ELF_ARCH_ARM, .register_words = 18, .sp_word = 13, .pc_word = 15,
	  .entry_kind_word = 17, .syscall_word = 7, .argument_word = 17,
	  .second_argument_word = 1 };
#else
#error "mtrace-start runs on x86-64, arm64 and 32-bit ARM"
#endif
/* clang-format on */
