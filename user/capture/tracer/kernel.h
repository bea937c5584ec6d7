/* What the running kernel offers, found by trying it rather than by its version. */
#pragma once

#include <stdbool.h>

#define JIT_REMEDY "CONFIG_BPF_JIT=y, CONFIG_ARCH_MULTI_V6=n, sysctl net.core.bpf_jit_enable=1"
#define SHORT_JIT_REMEDY "CONFIG_ARCH_MULTI_V6=n, or sysctl net.core.bpf_jit_enable=0"
#define RING_LOCK_REMEDY \
	"a kernel without PREEMPT_RT, or with the fix for CVE-2024-50138, such as 6.1.115 or 6.12"

struct btf;

/* Sends libbpf's messages to the debug log. */
void kernel_quiet_libbpf(void);

/* Loads a BPF program that does nothing. Returns its descriptor, or a negative errno. */
int kernel_load_empty_program(int type, int attach_type);

/* Each returns 0 or a negative errno. */
int kernel_probe_bpf(void);
int kernel_probe_ring_buffer(void);
int kernel_probe_perf_events(void);
int kernel_probe_cookies(void);
/* Links that hold many uprobes and close at once, with a pid filter that covers all threads. */
int kernel_probe_uprobe_multi(void);
int kernel_probe_percpu_lookup(void);
/* Whether BPF programs are compiled. Interpreted, they cost several times as much. */
int kernel_probe_jit(void);
/* Fails if the JIT is on, but compiles only short programs. */
int kernel_probe_long_programs(void);
/* Fails if the kernel checks each use of a lock, which slows all that it does. */
int kernel_probe_plain_locks(void);
/* Whether a ring's reader is woken only at the next timer tick. */
bool kernel_wakes_late(void);
/* The type of perf event that uprobes have. */
int kernel_uprobe_type(void);

/* From `path`, or the kernel's own if that is NULL. Returns NULL if there is none. */
struct btf *kernel_load_btf(const char *path);
/* The number of a tracepoint's arguments, or -ENOENT. */
int kernel_tracepoint_arguments(const struct btf *btf, const char *name);
/*
 * Whether the ring buffer's lock can sleep, as on older PREEMPT_RT kernels. Taking it in the
 * scheduler or in an interrupt can then hang the machine.
 */
bool kernel_ring_lock_sleeps(const struct btf *btf);
