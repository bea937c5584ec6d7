/* The files that a program opens, so that --cold=files knows what to evict. */
#include "kernel.h"

/* At the exit of the call, when the kernel has read the path and so its page is resident. */
SEC("raw_tp/sys_exit")
int on_open(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 registers = ctx->args[0];

	if ((__s32)ctx->args[1] < 0 || !find_thread(current_tid()))
		return 0;

	__u32 number = read_register(registers, config.syscall_word);

	for (int i = 0; i < OPEN_SYSCALLS; i++) {
		if (number != config.open_syscalls[i].number)
			continue;

		struct opened_event event = { .head = { .type = EVENT_OPENED,
							.tid = current_tid() } };
		__u64 path = read_register(registers, config.open_syscalls[i].path_word);
		__u64 size = bpf_probe_read_user_str(event.path, sizeof(event.path), (void *)path);

		if (size < sizeof(event.path))
			send(&event, sizeof(event.head) + size, LOSS_READS);
		break;
	}
	return 0;
}
