/*
 * Copies the used part of the current thread's user stack, for unwinding later.
 *
 * Most of a stack is as it was at the thread's previous copy. So it is read in blocks, and a block
 * is sent only if its digest differs from the one last sent; user space keeps the blocks.
 */
#include "kernel.h"

#define BLOCKS_PER_RUN 64
#define MAX_RUNS 31 /* the kernel allows 32 tail calls in a row */
#define MAX_STACK_BYTES ((__u64)MAX_RUNS * BLOCKS_PER_RUN * STACK_BLOCK_BYTES)
/* A stack pointer this far from the thread's own stack is on another: a signal's or a coroutine's.
 */
#define FOREIGN_DISTANCE (64 << 20)
#define FOREIGN_STACK_BYTES (32 << 10)
#define DIGESTS (1 << 15)
#define DIGEST_FACTOR 0x5bd1e995

/* Direct-mapped and shared by all threads. A collision only makes a block be sent again. */
static __u64 digests[DIGESTS];

static __always_inline void plan_copy(struct thread *thread)
{
	__u64 sp = read_register(task_registers(current_task()), config.sp_word);
	__u64 start = (sp - RED_ZONE_BYTES) & ~(__u64)(STACK_BLOCK_BYTES - 1);
	__u64 used = thread->stack_top - start;

	if (used > FOREIGN_DISTANCE)
		used = FOREIGN_STACK_BYTES;
	thread->copy_next = start;
	thread->copy_end = start + (used < MAX_STACK_BYTES ? used : MAX_STACK_BYTES);
}

/* Two chains, so that the multiplications overlap. */
static __always_inline __u64 digest_of(const struct stack_block_event *block, __u64 salt)
{
	__u64 even = salt, odd = block->address;

#pragma unroll
	for (int i = 0; i < STACK_BLOCK_BYTES / 8; i += 2) {
		even = even * DIGEST_FACTOR + block->words[i];
		odd = odd * DIGEST_FACTOR + block->words[i + 1];
		barrier_var(even);
		barrier_var(odd);
	}
	return even ^ (odd << 29 | odd >> 35);
}

static __always_inline bool copy_block(struct thread *thread, struct stack_block_event *block)
{
	block->address = thread->copy_next;
	thread->copy_next += STACK_BLOCK_BYTES;
	/* A page that is not resident reads as zeros, as it would for the thread. */
	bpf_probe_read_user(block->words, sizeof(block->words), (void *)block->address);

	__u64 digest = digest_of(block, thread->salt);
	__u64 slot = (thread->salt + block->address / STACK_BLOCK_BYTES) & (DIGESTS - 1);

	if (digests[slot] == digest)
		return true;
	if (!send_quietly(block, sizeof(*block)))
		return false;
	digests[slot] = digest;
	return true;
}

static __always_inline int continue_copy(void *ctx, void *jobs)
{
	union {
		struct event_head head;
		struct stack_block_event block;
		struct stack_done_event done;
	} out;
	__u32 tid = current_tid();
	struct thread *thread = find_thread(tid);

	if (!thread)
		return 0;
	if (!thread->copy_next)
		plan_copy(thread);

	__builtin_memset(&out, 0, sizeof(out));
	out.head = (struct event_head){ .type = EVENT_STACK_BLOCK, .tid = tid };
	for (int i = 0; i < BLOCKS_PER_RUN && thread->copy_next < thread->copy_end; i++) {
		if (!copy_block(thread, &out.block)) {
			count_loss(LOSS_STACKS);
			thread->copying = 0;
			return 0;
		}
	}
	if (thread->copy_next < thread->copy_end)
		bpf_tail_call(ctx, jobs, JOB_STACK);

	__u32 size = config.register_words * config.word_bytes;

	out.head.type = EVENT_STACK_DONE;
	out.done.end = thread->copy_next;
	if (size <= sizeof(out.done.registers)) {
		bpf_probe_read_kernel(out.done.registers, size,
				      (void *)task_registers(current_task()));
		send(&out, offsetof(struct stack_done_event, registers) + size, LOSS_STACKS);
	}
	thread->copying = 0;
	return 0;
}

SEC("raw_tp")
int stack_in_tracepoint(void *ctx)
{
	return continue_copy(ctx, &tracepoint_jobs);
}

SEC("perf_event")
int stack_in_perf(void *ctx)
{
	return continue_copy(ctx, &perf_jobs);
}

SEC("uprobe")
int stack_in_uprobe(void *ctx)
{
	return continue_copy(ctx, &uprobe_jobs);
}
