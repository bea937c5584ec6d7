/* Look-ups of names that do not exist. These run for every system call on the machine. */
#include "lookups.h"

SEC("raw_tp/sys_enter")
int on_lookup(struct bpf_raw_tracepoint_args *ctx)
{
	begin_lookup(ctx->args[1]);
	return 0;
}

SEC("raw_tp/sys_exit")
int on_lookup_done(struct bpf_raw_tracepoint_args *ctx)
{
	if ((__s32)ctx->args[1] != -ENOENT || !control.timed)
		return 0;

	struct thread *thread = find_thread(current_tid());
	enum call_kind call = thread ? current_call() : CALL_OTHER;

	if (!thread || call < CALL_PATH || !thread->lookup_ns)
		return 0;

	__u64 registers = ctx->args[0];
	__u64 path = read_register(registers, config.argument_word);
	__s32 fd = AT_FDCWD;
	struct lookup_event miss;

	if (call == CALL_PATH_AT) {
		fd = path;
		path = read_register(registers, config.second_argument_word);
	}
	miss.event = new_file_event(ACTION_MISS, bpf_ktime_get_ns());
	miss.event.value = miss.event.time_ns - thread->lookup_ns;
	thread->lookup_ns = 0;
	send_lookup(ctx, &miss, fd, path, false);
	return 0;
}
