/* What the running kernel offers, found by trying it rather than by its version. */
#pragma once

#include <stdbool.h>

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
/* The type of perf event that uprobes have. */
int kernel_uprobe_type(void);

/* From `path`, or the kernel's own if that is NULL. Returns NULL if there is none. */
struct btf *kernel_load_btf(const char *path);
/* The number of a tracepoint's arguments, or -ENOENT. */
int kernel_tracepoint_arguments(const struct btf *btf, const char *name);
