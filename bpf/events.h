/*
 * Everything that the BPF programs and user space share. The programs follow one tree of processes,
 * and send what happens in it as events through two rings. Fields have fixed widths and explicit
 * padding, because BPF is 64-bit while user space may not be.
 */
#pragma once

#ifdef __bpf__
#include "vmlinux.h"
#else
#include <linux/types.h>
#endif

#define COMM_BYTES 16
#define NAME_BYTES 256
#define PATH_BYTES 4096
#define ARGUMENT_BYTES 4096
#define MATCH_NAMES 2
#define OPEN_SYSCALLS 4
#define MAX_SYSCALLS 512
#define MAX_CPUS 256
#define MAX_THREADS 8192
#define MAX_PROCESSES 2048
#define MAX_REGISTER_WORDS 34
#define STACK_BLOCK_BYTES 256
#define RED_ZONE_BYTES 128 /* below the stack pointer, where a leaf function may keep registers */
#define SIZE_CLASSES 24
#define ALLOC_SITES 512
#define NO_WORD 0xff
#define NO_SYSCALL 0xffffffffU
#define NOT_MEASURED 0xffffffffffffffffULL

/* What a system call's first arguments say about the file that it works on. */
enum call_kind {
	CALL_OTHER,
	CALL_DESCRIPTOR,
	CALL_WRITE, /* a descriptor too, but the pages that it caches are not read */
	CALL_ASYNC, /* submits or awaits asynchronous I/O */
	CALL_AIO_WAIT,
	/* These can make pages resident: see faults.h. */
	CALL_MAP,
	CALL_REMAP,
	CALL_LOCK,
	CALL_ADVISE,
	/* Those with a path come last. */
	CALL_PATH,
	CALL_PATH_AT, /* a directory's descriptor and a path */
};

/* Fixed before loading, so that the verifier drops the code that this kernel does not need. */
struct tracer_config {
	__u32 word_bytes;
	__u32 page_shift;
	__u32 cpus;
	__u32 has_percpu_lookup;
	/* Indexes of words in struct pt_regs. */
	__u32 register_words;
	__u32 sp_word;
	__u32 pc_word;
	__u32 entry_kind_word; /* its low half is -1 outside a system call */
	__u32 syscall_word;
	__u32 argument_word;
	__u32 second_argument_word;
	__u32 third_argument_word;
	__u32 fourth_argument_word;
	__u32 breakpoint, breakpoint_mask; /* a uprobe's instruction, in the 4 bytes at its place */
	__u32 resume_flag;		   /* x86's RF, or 0 */
	__u32 direct_flag;		   /* O_DIRECT */
	__u32 exit_group_syscall;
	__u32 switch_has_state;	 /* sched_switch has a fourth argument */
	__u32 bio_is_second;	 /* block_bio_queue has a queue before its bio */
	__u32 request_is_second; /* likewise block_rq_issue */
	__u32 open_syscalls[OPEN_SYSCALLS];
	__u32 wake_bytes;	  /* the reader is woken when the bulk ring holds this much */
	__u8 calls[MAX_SYSCALLS]; /* call_kind */
	__u8 blocking[MAX_SYSCALLS];
};

/* What the calibration program learns from one page fault of the tool itself. */
struct tracer_calibration {
	__u32 local_pid;     /* in */
	__u32 pid_namespace; /* in: its inode number */
	__u32 done;
	__u32 namespace_level;
	__u32 registers_offset; /* of a task's user registers from its kernel stack */
	__u32 has_cpu_offsets;
	__u64 cpu_offsets[MAX_CPUS];
};

/* See faults.h. 32-bit ARM has one way in for data, and one for code. Each is 0 until it is seen.
 */
struct fault_entries {
	__u32 first;
	__u32 second;
	__u32 are_unreliable;
};

/* The bits of an allocator probe's cookie that say when it was placed. */
#define COOKIE_OF_ERA(era) ((__u64)((era)&0xff) << 24)

/* Set by user space for each start. */
struct tracer_control {
	__u32 active; /* set by BPF with the first process; until then hot programs leave at once */
	__u32 launch_pid; /* follow this process, in the tool's namespace, from its exec */
	__u32 timed;	  /* report scheduling and reads */
	__u32 stacks;
	__u32 without_switches; /* the hot programs have gone, but threads are still followed */
	__u32 light;		/* waits and page faults get no stacks */
	__u32 samples;		/* set by BPF: about how many there have been */
	__u32 sample_ticks; /* each now stands for so many of the first ones; 0 before thinning */
	__u32 sample_ns;    /* and so for this time */
	__u32 busy_cpu;	    /* set by BPF: 1 more than the CPU that a followed thread last got */
	__u32 renewed_pid;  /* in this process, only probes whose cookie has this era count */
	__u32 probe_era;
	__u32 holds_execs; /* stop the root when a second thread execs, until it has new probes */
	__u32 holds_marks; /* stop a process at its marks, for the tool to read its CPU time */
	__u32 wakes_at_candidates;	  /* one of them is the end mark as soon as it is seen */
	__u32 match_lengths[MATCH_NAMES]; /* follow any exec of a file with one of these names */
	char match_names[MATCH_NAMES][NAME_BYTES];
};

enum loss {
	LOSS_SCHED,
	LOSS_SAMPLES,
	LOSS_STACKS,
	LOSS_READS,
	LOSS_TASKS,
	LOSS_CAUSES
};

/* What the followed threads made the tracer do. */
enum work {
	WORK_PROBE_HITS, /* in the allocator, from main() to the end mark */
	WORK_KINDS
};

struct cpu_state {
	__u64 lost[LOSS_CAUSES];
	__u64 work[WORK_KINDS];
	__u32 interrupt_depth;
	__u32 softirq_depth;
	__u32 timer_depth;
	__u32 sent_packet; /* its thread has, to this machine, and it is yet to be received */
	__u32 runs_timers; /* its soft interrupt is that of the coarse timers */
	__u32 wait_job;	   /* the next to describe the wait that begins at this switch, or 0 */
};

/* How a value of the map of threads starts. */
struct thread_gap {
	__u64 known_ns; /* its last scheduling event that was delivered */
	__u32 is_open;	/* later ones were lost, and user space has not been told */
	__u32 padding;
};

/* Slots of the tail-call tables. */
enum job {
	JOB_STACK,
	JOB_SNAPSHOT,
	JOB_NAME,
	JOB_IO_WAIT,
	JOB_WAIT,
	JOBS
};

enum event_type {
	/* The control ring: rare, and read at once. */
	EVENT_EXEC,	    /* exec_event */
	EVENT_FORK,	    /* fork_event */
	EVENT_PROCESS_EXIT, /* event: `other` is the process, `value` its wait status */
	EVENT_MARK,	    /* mark_event */
	EVENT_MILESTONE,    /* milestone_event */
	EVENT_COUNTS,	    /* alloc_counts: a thread's, as they were at its `candidate_ns` */
	EVENT_LIBRARY,	    /* library_event */
	EVENT_OLD_THREAD,   /* old_thread_event */
	/* The bulk ring: read when it fills up, and at the end. */
	EVENT_RENAME,	   /* named_event */
	EVENT_THREAD_EXIT, /* event */
	EVENT_SWITCH_IN,   /* event: `more` is the CPU, as in the events on either side */
	EVENT_SWITCH_OUT,  /* event: off_cpu; `other` is the system call, `value` its argument */
	EVENT_WAKE,	   /* named_event: waker; `other` is the waking thread, if followed */
	EVENT_GAP,	   /* event: `value` is when the loss began */
	EVENT_SAMPLE,	   /* event: cpu_mode; `value` and `other` are as in REC_SAMPLE */
	EVENT_READ,	   /* event: `value` is bytes */
	EVENT_RSS_GAIN,	   /* event: `value` is bytes */
	EVENT_ALLOC,	   /* event: stands for `other` calls and `value` bytes; `more` as next */
	EVENT_LIVE,	   /* event: the held sample whose id is `more` stands for `value` bytes */
	EVENT_ALLOC_BYTES, /* event: the thread's EVENT_ALLOC of that time stands for `value` bytes
			    */
	EVENT_HELD,	   /* event: a sampled block, whose address is `value` */
	EVENT_HEAP,	   /* event: see events/heap.h */
	EVENT_SIGNAL,	   /* event: `other` is the signal */
	EVENT_IMAGE,	   /* image_event */
	EVENT_STACK_BLOCK, /* stack_block_event */
	EVENT_STACK_DONE,  /* stack_done_event */
	EVENT_WAIT,	   /* wait_event */
	EVENT_SLEEPER,	   /* sleeper_event */
	EVENT_IN_KERNEL,   /* wait_event: the stack of the next sample, filled up with 0 */
	EVENT_FILE,	   /* file_event */
	EVENT_FILE_NAME,   /* file_name_event */
	EVENT_FILE_NAMED,  /* file_named_event */
	EVENT_OUTSIDER,	   /* outsider_event */
	EVENT_WRITE,	   /* event: `value` is bytes; only with --system */
};

enum off_cpu {
	OFF_PREEMPTED,
	OFF_SLEEP,
	OFF_UNINTERRUPTIBLE,
	OFF_IO,
	OFF_STOPPED,
};

enum waker {
	WAKER_KERNEL,
	WAKER_THREAD,
	WAKER_PROCESS,
	WAKER_TIMER,
	WAKER_STORAGE,
};

enum cpu_mode {
	CPU_USER,
	CPU_KERNEL,
	CPU_PAGE_FAULT,
};

struct event_head {
	__u8 type;
	__u8 detail;
	__u8 stack_follows; /* this thread's next EVENT_STACK_DONE belongs to this event */
	__u8 padding;
	__u32 tid;
};

struct event {
	struct event_head head;
	__u64 time_ns;
	__u64 value;
	__u32 other;
	__u32 more;
};

struct named_event {
	struct event event;
	char name[COMM_BYTES];
};

struct exec_event {
	struct event_head head; /* 1 if the process was sent SIGSTOP */
	__u64 time_ns;
	__u64 inode;
	__u32 local_pid;
	__u32 old_tid; /* differs when a thread other than the leader called exec */
	__u32 is_new;  /* the process was not being followed */
	__u32 argument_bytes;
	char name[COMM_BYTES];
	char filename[PATH_BYTES];
	char arguments[ARGUMENT_BYTES];
};

/* By the start of a thread's name: ld-, ld. or libc. */
static inline __attribute__((always_inline)) int may_be_linker(const char *name)
{
	return name[0] == 'l' &&
	       ((name[1] == 'd' && (name[2] == '-' || name[2] == '.')) ||
		(name[1] == 'i' && name[2] == 'b' && name[3] == 'c' && name[4] == '.'));
}

struct fork_event {
	struct event_head head; /* of the new thread */
	__u64 time_ns;
	__u32 pid;
	__u32 local_pid;
	__u32 parent_tid; /* 0 for a thread that was there before the attach */
	__u32 parent_pid;
	char name[COMM_BYTES];
};

/* A piece of a thread's stack that differs from when it was last sent. */
struct stack_block_event {
	struct event_head head;
	__u64 address;
	__u64 words[STACK_BLOCK_BYTES / 8];
};

enum stack_extent {
	STACK_WHOLE,
	STACK_LIMITED, /* only its inner part was copied */
	STACK_FOREIGN, /* likewise, as it is not the thread's own and its end is unknown */
};

struct stack_done_event {
	struct event_head head; /* stack_extent */
	__u64 end;		/* the blocks from the stack pointer up to here are current */
	__u8 registers[MAX_REGISTER_WORDS * 8]; /* the start of struct pt_regs */
};

/* How to read one probed allocator function. A probe's cookie is its index among the sites. */
struct alloc_site {
	__u64 jumps_to;	       /* a bit for each site, modulo 64, that this one may jump to */
	__u64 resize_jumps_to; /* likewise, when it is given both a block and a size */
	__u64 code_below;      /* the allocator's own code starts this far below the probe */
	__u64 code_bytes;
	__u16 stack_used;
	__u8 frees;
	__u8 size_word;
	__u8 count_word;
	__u8 pointer_word;
	__u8 return_word;
	__u8 traits;	  /* call_traits */
	__u32 exit_depth; /* its result is returned this far below its entry stack pointer */
	__u32 taken_when; /* of a loop: the flags with which it jumps */
};

/* A thread's previous hit, to recognise an inner call or a tail jump. */
struct alloc_hit {
	__u64 sp;
	__u64 caller;
	__u64 jumps_to;
	__u32 was_leaf; /* so nothing that follows is a part of that call */
	__u32 loops;	/* it has just jumped back to its entry */
};

/* A thread's latest call of the allocator, if that asked for enough to be refused. */
struct alloc_request {
	__u64 bytes;	    /* 0 if there is none */
	__u64 sp;	    /* on entry */
	__u64 caller;	    /* the word at `sp`, where that is the return address; or 0 */
	__u64 sample_ns;    /* the time of its sample, which identifies that */
	__u64 sample_bytes; /* the weight of that sample, or 0 */
	__u64 refused;	    /* it is counted as a call for 0 bytes */
};

/* Each thread has its own, so that no count needs an atomic operation. */
struct alloc_counts {
	struct event_head head;
	__u64 candidate_ns;  /* its process's, when it was last sent */
	__u64 exec_start_ns; /* whose calls these are */
	__u64 checked_ns;    /* phase_change_ns when its process was last found to be starting */
	__u32 pid;
	__u32 padding;
	__u64 random;
	__u64 frees;
	__u64 class_calls[SIZE_CLASSES];
	__u64 class_bytes[SIZE_CLASSES];
	struct alloc_hit last;
	struct alloc_request request;
};

_Static_assert(sizeof(struct tracer_calibration) == 24 + 8 * MAX_CPUS, "layout");
_Static_assert(sizeof(struct cpu_state) == 64 + 8 * WORK_KINDS, "layout");
_Static_assert(sizeof(struct thread_gap) == 16, "layout");
_Static_assert(sizeof(struct event) == 32, "layout");
_Static_assert(sizeof(struct named_event) == 48, "layout");
_Static_assert(sizeof(struct exec_event) == 56 + PATH_BYTES + ARGUMENT_BYTES, "layout");
_Static_assert(sizeof(struct fork_event) == 48, "layout");
_Static_assert(sizeof(struct stack_block_event) == 16 + STACK_BLOCK_BYTES, "layout");
_Static_assert(sizeof(struct stack_done_event) == 16 + 8 * MAX_REGISTER_WORDS, "layout");
_Static_assert(sizeof(struct alloc_site) == 48, "layout");
_Static_assert(sizeof(struct alloc_counts) == 136 + 16 * SIZE_CLASSES, "layout");

#include "events/files.h"
#include "events/heap.h"
#include "events/images.h"
#include "events/library.h"
#include "events/marks.h"
#include "events/qml.h"
#include "events/running.h"
#include "events/system.h"
#include "events/tracking.h"
#include "events/waits.h"
