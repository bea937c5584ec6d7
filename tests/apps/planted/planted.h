/*
 * Programs that do a known amount of something and measure it themselves, for tests to hold the
 * profiler against. Nothing here allocates.
 *
 *   TRUTH_FILE   each start appends its figures to this file, as one line of JSON
 *   DATA_FILE    a file of some megabytes on a disk, for the programs that read or map one
 *   DELAY_MS     how long to wait before main(), for a tracer that attaches after the exec
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A function that keeps its name and its own stack frame. */
#ifdef __clang__
#define PLANTED __attribute__((noinline))
#else
#define PLANTED __attribute__((noipa))
#endif

/* One that a uprobe can be put on: on 32-bit ARM that rules out Thumb code. */
#ifdef __arm__
#define PROBED PLANTED __attribute__((target("arm")))
#else
#define PROBED PLANTED
#endif

#define MS INT64_C(1000000)
#define MB ((size_t)1024 * 1024)

/* Ends the program with `what` and errno unless `ok`. */
void require(int ok, const char *what);

/* The calling thread's clocks. */
struct clocks {
	int64_t wall_ns;
	int64_t cpu_ns;	  /* without the time that a hypervisor took */
	int64_t queue_ns; /* runnable, but waiting for a CPU */
};

/* What a hypervisor has taken from all CPUs. To a thread's own clocks it looks like blocking. */
int64_t stolen_ms(void);
#ifndef __cplusplus
extern _Atomic int64_t read_stolen_ms; /* of that, during planted_read() */
#endif

int64_t wall_ns(void);
int64_t thread_cpu_ns(void);
struct clocks clocks_now(void);
struct clocks clocks_since(struct clocks start);

/* Reads a whole small file into `text`, and ends it with NUL. */
void read_text(const char *path, char *text, size_t size);
/* The number after `key` in a file such as /proc/self/io. */
int64_t read_number(const char *path, const char *key);

/* For one thread at a time. */
void truth_number(const char *name, int64_t value);
void truth_text(const char *name, const char *text);
/* Adds {"wall_ms", "cpu_ms", "queue_ms"}. */
void truth_clocks(const char *name, struct clocks spent);
void truth_write(void);

/* Call first in main(). */
void planted_begin(void);
/* The end mark. */
void planted_end(void);
/*
 * Passes the end mark, and adds "pid", "startup_ns" (from planted_begin() to just before the mark)
 * and "outer_ns" (from before main() to after the mark). The true latency lies between the two.
 */
void planted_finish(void);

/* Each takes about `ms`: of CPU time, of sleep, and of being blocked on direct reads. */
void planted_compute(int64_t ms);
void planted_sleep(int64_t ms);
/* Returns the number of reads. With `ms` 0 it makes a single small one. */
int64_t planted_read(int64_t ms);
/* Call before main(), so that planted_read() neither opens a file nor faults. */
void planted_prepare_reads(void);

/* Writes to every page. */
void touch_pages(void *start, size_t size);

#ifdef __cplusplus
}
#endif
