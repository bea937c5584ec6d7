/* Reading the kernel's structures. Every difference between kernels is here, one accessor each. */
#pragma once

#include "state.h"

#include <bpf/bpf_core_read.h>

/* Pointers and longs are as wide as the kernel says, not as BPF's: widen whatever is there. */
#define READ(object, field)                                                                     \
	({                                                                                      \
		__u64 value_ = 0;                                                               \
		bpf_core_read(&value_, bpf_core_field_size((object)->field), &(object)->field); \
		value_;                                                                         \
	})
#define READ_POINTER(object, field) ((typeof((object)->field))READ(object, field))

static __always_inline __u64 read_word(__u64 address)
{
	__u64 value = 0;

	bpf_probe_read_kernel(&value, config.word_bytes == 4 ? 4 : 8, (void *)address);
	return value;
}

static __always_inline __u64 user_word(__u64 address)
{
	__u64 value = 0;

	bpf_probe_read_user(&value, config.word_bytes == 4 ? 4 : 8, (void *)address);
	return value;
}

/* Helpers sign-extend addresses on 32-bit kernels, and reads do not. */
static __always_inline __u64 as_word(__u64 value)
{
	return config.word_bytes == 4 ? (__u32)value : value;
}

/* Hides from the verifier that a value is a pointer, on which it allows little arithmetic. */
static __always_inline __u64 address_of(const void *pointer)
{
	__u64 address = 0;

	bpf_probe_read_kernel(&address, sizeof(address), &pointer);
	return as_word(address);
}

static __always_inline struct task_struct *current_task(void)
{
	return (struct task_struct *)bpf_get_current_task();
}

/* bpf_task_pt_regs() came in 5.15, and needs the kernel's own BTF. */
static __always_inline __u64 task_registers(struct task_struct *task)
{
	return READ(task, stack) + calibration.registers_offset;
}

/* The kernel's own form of a perf event's context starts with a pointer to them. */
static __always_inline __u64 interrupted_registers(void *perf_ctx)
{
	return read_word((__u64)perf_ctx);
}

static __always_inline __u64 read_register(__u64 registers, __u32 word)
{
	return read_word(registers + (__u64)word * config.word_bytes);
}

static __always_inline __u64 user_register(__u32 word)
{
	return read_register(task_registers(current_task()), word);
}

static __always_inline bool in_syscall(__u64 registers)
{
	return (__u32)read_register(registers, config.entry_kind_word) != NO_SYSCALL;
}

/*
 * The only way to make a tail call. On 32-bit ARM the callee runs in the caller's stack frame. 6.1
 * gives such a caller the largest frame, but 6.12 only what it uses, and a larger callee then
 * crashes the kernel. Touching the lowest byte makes every caller's frame the largest.
 */
static __always_inline void tail_call(void *ctx, void *jobs, enum job job)
{
	asm volatile("*(u8 *)(r10 - 512) = %0" : : "r"(0));
	bpf_tail_call(ctx, jobs, job);
}

/* Renamed in 5.14. */
static __always_inline __u32 task_state(struct task_struct *task)
{
	if (bpf_core_field_exists(task->__state))
		return READ(task, __state);
	return READ((struct task_struct___5_13 *)task, state);
}

/* Up to 5.17 it lies at the bottom of the stack. */
static __always_inline struct thread_info *thread_info_of(struct task_struct *task)
{
	return bpf_core_field_exists(task->thread_info) ? (void *)task : READ_POINTER(task, stack);
}

/* That of 32-bit ARM without frame pointers: see sleepers.h. */
static __always_inline bool kernel_unwinds_by_tables(void)
{
	return bpf_core_type_exists(struct unwind_idx);
}

static __always_inline __u32 completed_faults(struct task_struct *task)
{
	return READ(task, min_flt) + READ(task, maj_flt);
}

/* The process's id at one level of PID namespaces; 0 if that is not the tool's namespace. */
static __always_inline __u32 pid_at_level(struct task_struct *task, __u32 level)
{
	struct task_struct *leader = READ_POINTER(task, group_leader);
	struct pid *pid = READ_POINTER(leader, thread_pid);

	if (READ(pid, level) < level)
		return 0;

	struct upid *id = (void *)pid + bpf_core_field_offset(pid->numbers) +
			  (__u64)level * bpf_core_type_size(struct upid);
	struct pid_namespace *namespace = READ_POINTER(id, ns);

	return READ(namespace, ns.inum) == calibration.pid_namespace ? READ(id, nr) : 0;
}

static __always_inline __u32 local_pid(struct task_struct *task)
{
	return pid_at_level(task, calibration.namespace_level);
}

/* Since 6.2 each RSS counter is a shared total plus a part for each CPU. */
static __always_inline bool rss_is_per_cpu(void)
{
	return !bpf_core_type_exists(struct mm_rss_stat);
}

static __always_inline struct percpu_counter *rss_counter(struct mm_struct *mm, __u32 member)
{
	return (void *)mm + bpf_core_field_offset(((struct mm_struct___6_2 *)mm)->rss_stat) +
	       (__u64)member * bpf_core_type_size(struct percpu_counter);
}

/* Without the parts that CPUs or threads hold back, so it can even be negative. */
static __always_inline __s64 rss_shared_pages(struct mm_struct *mm, __u32 member)
{
	if (rss_is_per_cpu()) {
		struct percpu_counter *counter = rss_counter(mm, member);

		return READ(counter, count);
	}

	__u64 value = read_word((__u64)mm +
				bpf_core_field_offset(((struct mm_struct___6_1 *)mm)->rss_stat) +
				(__u64)member * config.word_bytes);

	return config.word_bytes == 4 ? (__s32)value : (__s64)value;
}

/* Where the CPUs' parts lie, relative to their offsets. Kernels built without SMP have none. */
static __always_inline __u64 rss_cpu_parts(struct mm_struct *mm, __u32 member)
{
	struct percpu_counter *counter = NULL;

	if (!rss_is_per_cpu() || !bpf_core_field_exists(counter->counters))
		return 0;
	counter = rss_counter(mm, member);
	return READ(counter, counters);
}

/* Up to 6.1 each thread holds back the pages of its last faults. */
static __always_inline __s32 rss_thread_pages(struct task_struct *task, __u32 member)
{
	struct task_struct___6_1 *old = (void *)task;
	__s32 pages = 0;

	if (bpf_core_field_exists(old->rss_stat))
		bpf_probe_read_kernel(&pages, sizeof(pages),
				      (void *)task + bpf_core_field_offset(old->rss_stat.count) +
					      member * sizeof(pages));
	return pages;
}
