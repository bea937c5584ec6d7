/*
 * Whose allocations are tracked, and where they are summed. Each exec has totals, in which each of
 * its threads has a slot of its own, so that no sum needs an atomic operation.
 */
#pragma once

#include "alloc.h"

/* A call of the allocator that has not returned yet. */
struct open_call {
	__u64 sp; /* when it returns; 0 if there is no call */
	__u64 size;
	__u64 pointer;
	__u64 old_block; /* as the table had it, while `resizes_known` */
	__u16 traits;
	__u16 phase;
	__u16 resizes_known;
	__u16 frees_if_null;
};

struct tracked_thread {
	__u64 exec_start_ns;
	__u64 checked_ns; /* phase_change_ns when `phase` was read */
	__u64 newest;	  /* the last block that it allocated */
	__u64 random;
	struct alloc_hit last;
	/* A new_handler or a signal handler makes a call within a call. */
	struct open_call inner, outer;
	__u32 slot;
	__u32 totals_index;
	__u32 phase;
	__u32 padding;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, THREAD_SLOTS);
	__type(key, __u32);
	__type(value, struct tracked_thread);
} tracked_threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, MAX_TOTALS);
	__type(key, __u32);
	__type(value, struct totals);
} exec_totals SEC(".maps");

/* Taking from one of these is the only step that threads must not make together. */
#define FREE_LIST(name, count)                    \
	struct {                                  \
		__uint(type, BPF_MAP_TYPE_STACK); \
		__uint(max_entries, count);       \
		__uint(value_size, 4);            \
	} name SEC(".maps")

FREE_LIST(free_totals, MAX_TOTALS);
FREE_LIST(free_slots, THREAD_SLOTS);

/* Of a thread that is first seen half way, the top of the stack is not known. */
#define ADOPTED_STACK_BYTES (64 << 10)

/* Begins to follow a thread of the process that was running already. */
static __always_inline struct thread *adopt(struct task_struct *task)
{
	static const struct thread no_thread = {};

	if (!tracking_control.attached_pid || local_pid(task) != tracking_control.attached_pid)
		return NULL;

	struct fork_event event = { .head = { .type = EVENT_FORK, .tid = READ(task, pid) },
				    .time_ns = tracking_control.attached_ns,
				    .pid = READ(task, tgid) };
	struct process process = { .exec_start_ns = event.time_ns,
				   .phase = PHASE_ENDED,
				   .totals_number = 1 };
	struct mm_struct *mm = READ_POINTER(task, mm);
	__u32 tid = event.head.tid, pid = event.pid;

	event.parent_pid = pid;
	bpf_map_update_elem(&processes, &pid, &process, BPF_NOEXIST);
	if (insert_thread(task, tid, &no_thread, BPF_NOEXIST))
		return NULL;

	struct thread *thread = bpf_map_lookup_elem(&threads, &tid);

	if (!thread)
		return NULL;
	thread->pid = pid;
	thread->salt = (__u64)bpf_get_prandom_u32() << 32 | bpf_get_prandom_u32();
	thread->stack_top =
		read_register(task_registers(task), config.sp_word) + ADOPTED_STACK_BYTES;
	if (tid == pid)
		thread->stack_top = READ(mm, start_stack);
	bpf_core_read_str(event.name, sizeof(event.name), &task->comm);
	send_control(&event, sizeof(event), false);
	return thread;
}

/* A program allocates before it has a second thread, so no two take totals for one exec. */
static __always_inline struct totals *totals_of(struct process *process)
{
	__u32 index = process->totals_number - 1;

	if (!process->totals_number)
		process->totals_number =
			bpf_map_pop_elem(&free_totals, &index) ? NO_TOTALS : index + 1;

	struct totals *totals = bpf_map_lookup_elem(&exec_totals, &index);

	if (totals)
		totals->exec_start_ns = process->exec_start_ns;
	return totals;
}

static __always_inline struct tracked_thread *enrol(__u32 tid, struct tracked_thread *known)
{
	static const struct tracked_thread untracked = {};
	__u32 slot = known ? known->slot : 0;

	if (!known && bpf_map_pop_elem(&free_slots, &slot))
		return NULL;
	if (known)
		*known = untracked;
	else
		bpf_map_update_elem(&tracked_threads, &tid, &untracked, BPF_NOEXIST);
	known = bpf_map_lookup_elem(&tracked_threads, &tid);
	if (known)
		known->slot = slot;
	return known;
}

/* NULL unless the current thread's allocations are tracked now. */
static __always_inline struct tracked_thread *tracked_thread_of(__u32 tid)
{
	struct tracked_thread *tracked = bpf_map_lookup_elem(&tracked_threads, &tid);
	__u64 change_ns = phase_change_ns;

	if (!control.active)
		return NULL;
	if (tracked && tracked->checked_ns == change_ns)
		return tracked;

	struct thread *thread = find_thread(tid) ?: adopt(current_task());
	struct process *process = thread ? find_process(thread->pid) : NULL;

	if (!process || (process->phase == PHASE_ENDED && !tracking_control.follows))
		return NULL;

	struct totals *totals = totals_of(process);

	if (!totals)
		return NULL;
	if (!tracked || tracked->exec_start_ns != process->exec_start_ns)
		tracked = enrol(tid, tracked);
	if (!tracked) {
		totals->crowded = 1;
		return NULL;
	}
	tracked->exec_start_ns = process->exec_start_ns;
	tracked->totals_index = process->totals_number - 1;
	tracked->phase = process->phase;
	tracked->checked_ns = change_ns;
	return tracked;
}

/* Reads a known thread's phase again, and returns whether it is still tracked. */
static __always_inline bool recheck(struct tracked_thread *tracked)
{
	struct process *process = find_process(bpf_get_current_pid_tgid() >> 32);

	if (!process || process->exec_start_ns != tracked->exec_start_ns)
		return false;
	tracked->phase = process->phase;
	return process->phase != PHASE_ENDED || tracking_control.follows;
}
