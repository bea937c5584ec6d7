/*
 * The maps and variables that all programs share, and how events leave the kernel.
 *
 * The JIT of 32-bit ARM has no atomics, callbacks, BPF-to-BPF calls or, before 6.7, 64-bit
 * division, and a JIT-compiled program cannot tail-call one that is not. So every function is
 * inlined, a field has one writer at a time, and long loops are chains of tail calls.
 */
#pragma once

#include "events.h"

#include <bpf/bpf_helpers.h>

#define CONTROL_RING_BYTES (1 << 20)
#define END_MARK_ROOM_BYTES (128 << 10)
#define TASK_FILTER_BITS 12

struct process {
	__u32 phase; /* first, as in struct process_phase */
	__u32 is_root;
	__u64 exec_start_ns; /* the time of its exec or fork, which identifies the exec */
	__u64 stack_end;
	__u64 resident_pages;  /* at its last page fault */
	__u64 gained_pages;    /* since its last EVENT_RSS_GAIN */
	__u64 async_done_ns;   /* when a device last completed asynchronous I/O of it */
	__u64 async_file;      /* which that was for, or 0 */
	__u32 totals_number;   /* 1 more than its index, 0 until it is taken, or NO_TOTALS */
	__u32 trapped_samples; /* see traps.h */
	__u64 candidate_ns;    /* of its last MARK_CANDIDATE */
	__u64 own_probe_pc;    /* of the last of our marks that it hit */
	__u64 library;	       /* the address of its library_counters, or 0 */
	__u64 qml_exec_ns;     /* exec_start_ns, once that exec has used a QML engine */
};

/* A mark whose counters are being collected. */
struct snapshot {
	struct mark_event mark;
	__u64 next_thread; /* its list node */
	__u64 scan_address;
	__u64 scan_pages; /* still to read */
	__u64 scan_stride;
	__u32 step;
	__u32 thread_rounds;
};

struct thread {
	struct thread_gap gap;
	__u64 salt;	    /* keeps its stack digests apart from those of other threads */
	__u64 stack_top;    /* above its outermost frame */
	__u64 left_with_ns; /* 1 more than its CPU time when it left a CPU; 0 while it is on one */
	__u64 sampled_ns;
	__u64 copy_next;
	__u64 copy_end;
	__u64 kernel_fault_pc; /* of the system call that last began to handle a page fault */
	__u64 lookup_ns;       /* when its last system call with a path began */
	__u64 image_read_sp;   /* see images.bpf.c */
	__u64 faulted_ns;      /* the last sample at which sampled_faults had risen */
	__u64 alloc_paid_ns;   /* see library.bpf.c */
	__u32 sampled_faults;
	__u8 is_outsider;  /* see system.bpf.c */
	__u8 is_io_worker; /* io_uring made it, and it runs no code of the program */
	__u16 off_cpu;	   /* how it last left its CPU */
	__u32 pid;
	__u32 copying;
	__u16 ends_process;
	__u16 owes_kernel_stack; /* see sleepers.h */
	__u32 faults_before;	 /* completed_faults() when that one began */
	struct snapshot snapshot;
};

extern const volatile struct tracer_config config;
extern struct tracer_calibration calibration;
extern struct tracer_control control;
extern struct tracking_control tracking_control;
/* When any thread last began, or any process changed its phase or its exec. */
extern __u64 phase_change_ns;
/* By a hash of its address, whether a task may be in `threads`. Only a new start clears it. */
extern __u8 task_filter[1 << TASK_FILTER_BITS];

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_PROCESSES);
	__type(key, __u32);
	__type(value, struct process);
} processes __weak SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, MAX_THREADS);
	__type(key, __u32);
	__type(value, struct thread);
} threads __weak SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, __u32);
	__type(value, struct cpu_state);
} cpu_states __weak SEC(".maps");

/* Apart from the bulk ring, so that a flood of samples cannot displace a mark. */
struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
	__uint(max_entries, CONTROL_RING_BYTES);
} control_ring __weak SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} bulk_ring __weak SEC(".maps");

/* A tail call cannot change the type of program, so each type has its table. */
#define JOB_TABLE(name)                                \
	struct {                                       \
		__uint(type, BPF_MAP_TYPE_PROG_ARRAY); \
		__uint(max_entries, JOBS);             \
		__type(key, __u32);                    \
		__type(value, __u32);                  \
	} name __weak SEC(".maps")

JOB_TABLE(tracepoint_jobs);
JOB_TABLE(perf_jobs);
JOB_TABLE(uprobe_jobs);

static __always_inline __u32 current_tid(void)
{
	return (__u32)bpf_get_current_pid_tgid();
}

static __always_inline struct thread *find_thread(__u32 tid)
{
	return control.active ? bpf_map_lookup_elem(&threads, &tid) : NULL;
}

/* The scheduler's hooks run for every task, and this turns most away without a call. */
static __always_inline __u8 *filter_of(const struct task_struct *task)
{
	__u64 slot = (__u32)(__u64)task * 0x9e3779b1U >> (32 - TASK_FILTER_BITS);

	barrier_var(slot);
	return &task_filter[slot & ((1 << TASK_FILTER_BITS) - 1)];
}

/* The only way into `threads`. Returns 0 or a negative errno. */
static __always_inline int insert_thread(const struct task_struct *task, __u32 tid,
					 const struct thread *thread, __u64 flags)
{
	*filter_of(task) = 1;
	return bpf_map_update_elem(&threads, &tid, thread, flags);
}

static __always_inline struct process *find_process(__u32 pid)
{
	return bpf_map_lookup_elem(&processes, &pid);
}

/* Whether the allocator probe that fired has been replaced by another in the same place. */
static __always_inline bool is_disowned(void *ctx)
{
	return control.renewed_pid && control.renewed_pid == bpf_get_current_pid_tgid() >> 32 &&
	       (bpf_get_attach_cookie(ctx) & COOKIE_OF_ERA(~0U)) !=
		       COOKIE_OF_ERA(control.probe_era);
}

static __always_inline struct cpu_state *this_cpu(void)
{
	__u32 zero = 0;

	return bpf_map_lookup_elem(&cpu_states, &zero);
}

static __always_inline void count_loss(enum loss cause)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->lost[cause]++;
}

static __always_inline void count_work(enum work kind, __u64 amount)
{
	struct cpu_state *cpu = this_cpu();

	if (cpu)
		cpu->work[kind] += amount;
}

/* Writes only on a change, since every program reads that cache line. */
static __always_inline void note_busy_cpu(void)
{
	__u32 busy_cpu = bpf_get_smp_processor_id() + 1;

	if (control.busy_cpu != busy_cpu)
		control.busy_cpu = busy_cpu;
}

/* The ring's last part is kept for the end mark: if that were lost, a later one would count. */
static __always_inline bool control_has_room(void)
{
	return bpf_ringbuf_query(&control_ring, BPF_RB_AVAIL_DATA) <
	       CONTROL_RING_BYTES - END_MARK_ROOM_BYTES;
}

static __always_inline void send_end_mark(struct mark_event *mark)
{
	if (bpf_ringbuf_output(&control_ring, mark, sizeof(*mark), BPF_RB_FORCE_WAKEUP))
		count_loss(LOSS_TASKS);
}

static __always_inline void send_control(void *event, __u32 size, bool urgent)
{
	if (!control_has_room() ||
	    bpf_ringbuf_output(&control_ring, event, size,
			       urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP))
		count_loss(LOSS_TASKS);
}

static __always_inline bool send_quietly(void *event, __u32 size)
{
	return bpf_ringbuf_output(&bulk_ring, event, size, BPF_RB_NO_WAKEUP) == 0;
}

/* Wakes the reader only when the ring fills up: it would compete with the target for a CPU. */
static __always_inline __u64 wake_flag(void)
{
	bool filling = bpf_ringbuf_query(&bulk_ring, BPF_RB_AVAIL_DATA) > config.wake_bytes;

	return filling ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

static __always_inline bool send(void *event, __u32 size, enum loss cause)
{
	if (bpf_ringbuf_output(&bulk_ring, event, size, wake_flag()) == 0)
		return true;
	count_loss(cause);
	return false;
}

static __always_inline struct event new_event(enum event_type type, __u32 tid)
{
	return (struct event){ .head = { .type = type, .tid = tid },
			       .time_ns = bpf_ktime_get_ns() };
}
