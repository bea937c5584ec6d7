/*
 * The system calls that take memory from the kernel and give it back.
 *
 * An address that one thread gives up can be another's before the first has left its call. So what
 * is given up is reported on entry and what is taken on exit, which keeps the events in order.
 */
#include "jobs.h"

/* The same on every architecture that the tool runs on. */
#define PROT_NONE 0
#define PROT_READ_WRITE 3
#define MAP_TYPE 0xf
#define MAP_PRIVATE 0x2
#define MAP_FIXED 0x10
#define MAP_ANONYMOUS 0x20
#define MAP_GROWSDOWN 0x100
#define MAP_STACK 0x20000
#define MADV_DONTNEED 4
#define MADV_FREE 8
#define MADV_DONTNEED_LOCKED 24
#define MAX_ERRNO 4095

/* More than any address space: the call fails. */
#define IMPOSSIBLE_BYTES (1ULL << 56)

const volatile struct heap_config heap_config = {};
struct heap_losses heap_losses = {};

static __always_inline __u64 page_mask(void)
{
	return (1ULL << config.page_shift) - 1;
}

static __always_inline struct event new_step(enum heap_step step, __u64 address, __u64 length)
{
	struct event event = new_event(EVENT_HEAP, current_tid());

	length = (length + page_mask()) & ~page_mask();
	event.head.detail = step;
	event.value = address;
	event.other = length;
	event.more = length >> 32;
	return event;
}

static __always_inline bool send_step(struct event *event)
{
	if (bpf_ringbuf_output(&bulk_ring, event, sizeof(*event), wake_flag()) == 0)
		return true;
	heap_losses.ranges = 1;
	return false;
}

/* The reader is woken at a quarter of the ring. */
static __always_inline bool ring_is_over(__u64 eighths)
{
	return 2 * bpf_ringbuf_query(&bulk_ring, BPF_RB_AVAIL_DATA) > eighths * config.wake_bytes;
}

/* Advice changes no range, so a storm of it must leave room in the ring for what does. */
static __always_inline void send_advice(__u32 advice, __u64 address, __u64 length)
{
	if (advice != MADV_DONTNEED && advice != MADV_DONTNEED_LOCKED && advice != MADV_FREE)
		return;

	struct event event =
		new_step(advice == MADV_FREE ? HEAP_OFFER : HEAP_DISCARD, address, length);

	if (ring_is_over(6) || bpf_ringbuf_output(&bulk_ring, &event, sizeof(event), wake_flag()))
		heap_losses.advice = 1;
}

static __always_inline enum heap_step step_of_mapping(__u32 protection, __u32 flags)
{
	__u32 kind = flags & (MAP_TYPE | MAP_ANONYMOUS | MAP_GROWSDOWN | MAP_STACK);

	if (kind != (MAP_PRIVATE | MAP_ANONYMOUS) || (protection & ~PROT_READ_WRITE))
		return HEAP_MAP_OTHER;
	if (flags & MAP_FIXED)
		return protection == PROT_NONE ? HEAP_RESERVE_OVER : HEAP_MAP_OVER;
	return protection == PROT_NONE ? HEAP_RESERVE : HEAP_MAP;
}

SEC("raw_tp/sys_enter")
int on_heap_call(struct bpf_raw_tracepoint_args *ctx)
{
	__u32 number = ctx->args[1];

	if ((number != heap_config.munmap && number != heap_config.mremap) ||
	    !find_thread(current_tid()))
		return 0;

	__u64 registers = ctx->args[0];
	__u64 address = read_register(registers, config.argument_word);
	__u64 length = read_register(registers, config.second_argument_word);

	if ((address & page_mask()) || address >= IMPOSSIBLE_BYTES || !length ||
	    length >= IMPOSSIBLE_BYTES)
		return 0;

	struct event event = new_step(number == heap_config.munmap ? HEAP_UNMAP : HEAP_REMAP_FROM,
				      address, length);

	send_step(&event);
	return 0;
}

SEC("raw_tp/sys_exit")
int on_heap_call_done(struct bpf_raw_tracepoint_args *ctx)
{
	__u64 registers = ctx->args[0], result = ctx->args[1];
	__u32 number = read_register(registers, config.syscall_word);
	bool failed = result >= (__u64)-MAX_ERRNO;

	if (number != heap_config.mremap &&
	    (failed || (number != heap_config.brk && number != heap_config.mmap &&
			number != heap_config.mprotect && number != heap_config.madvise)))
		return 0;

	struct thread *thread = find_thread(current_tid());

	if (!thread)
		return 0;

	__u64 address = read_register(registers, config.argument_word);
	__u64 length = read_register(registers, config.second_argument_word);
	__u64 third = read_register(registers, heap_config.third_argument_word);
	enum heap_step step = HEAP_COMMIT;

	if (number == heap_config.madvise) {
		send_advice(third, address, length);
		return 0;
	}
	if (number == heap_config.brk) {
		/* A brk() that fails returns the break as it was. */
		step = result == address ? HEAP_BREAK : HEAP_BREAK_READ;
	} else if (number == heap_config.mmap) {
		step = step_of_mapping(third,
				       read_register(registers, heap_config.fourth_argument_word));
	} else if (number == heap_config.mremap) {
		step = failed ? HEAP_REMAP_FAILED : HEAP_REMAP_TO;
		length = third;
	} else if ((third & PROT_READ_WRITE) != PROT_READ_WRITE) {
		return 0;
	}

	struct event event = new_step(step, step == HEAP_COMMIT ? address : result, length);
	bool needs_stack = step <= HEAP_RESERVE;
	/* The last eighth holds the deepest stack. One that was cut short would go unnoticed. */
	bool with_stack = needs_stack && !ring_is_over(7) && want_stack(thread, &event);
	bool sent = send_step(&event);

	if (needs_stack && !with_stack)
		heap_losses.ranges = 1;
	if (with_stack && sent)
		copy_stack(ctx, &tracepoint_jobs, thread);
	else if (with_stack)
		thread->copying = 0;
	return 0;
}
