/*
 * The tracer is the set of BPF programs with their maps. It is loaded once and serves any number of
 * starts. No code outside this folder touches a map or a link.
 *
 * Events leave the kernel through two rings. The control ring carries execs, forks, exits and
 * marks, which are rare and are read at once. The bulk ring carries everything else, and wakes the
 * tool only when it is a quarter full, so that the tool does not compete with the program for a
 * CPU.
 */
#pragma once

#include "capture/tracer/uprobes.h"
#include "events.h"

struct tracer;

/* Verifying a program takes time, so only those that these options call for are loaded. */
struct tracer_options {
	unsigned int sample_hz, track_blocks;
	bool is_light; /* no start will probe QML or images */
	bool reads_library, counts, tracks, lists_files, ends_at_exit, traces_system, joins_running;
	const char *btf_path;
};

/* Loads the programs and attaches all but the hot ones. Logs errors; free `*out` even after one. */
int tracer_open(const struct tracer_options *options, struct tracer **out);
void tracer_free(struct tracer *tracer);
bool tracer_has_block_events(const struct tracer *tracer);

/* What a uprobe can run. */
enum probe_program {
	PROBE_MAIN,
	PROBE_END,
	PROBE_QUICK_FRAME, /* a frame; the window is the first argument */
	PROBE_PRESENT,	   /* likewise, of any other toolkit */
	PROBE_SWAP,	   /* it is the second */
	PROBE_FLUSH,	   /* it is the third, or the first if that is null */
	PROBE_WINDOW_GONE,
	PROBE_VULKAN_DEVICE,
	PROBE_USER_MARK,
	PROBE_RUNNING_CALL,   /* --from, with --pid */
	PROBE_RUNNING_WINDOW, /* a window is made; it is the second argument */
	PROBE_RUNNING_CHANGE, /* the SYMBOL of --until SYMBOL+frame */
	PROBE_RUNNING_SCENE,  /* a window's scene is read for a frame; it is the first */
	PROBE_QML_LINK,
	PROBE_QML_UNLINK,
	PROBE_QML_FILE_5,
	PROBE_QML_FILE_6,
	PROBE_QML_IMPORT,
	PROBE_QML_DESTRUCTION,
	PROBE_QML_TEARDOWN,
	PROBE_QML_QUIT,
	PROBE_LIBRARY,
	PROBE_ALLOC,
	PROBE_TRACKED_CALL,
	PROBE_TRACKED_EXIT,
	PROBE_IMAGES, /* and all that follow: for each image_call, one for each qt_layout */
};

bool tracer_has_program(const struct tracer *tracer, enum probe_program program);
/* Places probes that run `program`. Returns 0 or a negative errno, and does not log. */
int tracer_probe(struct tracer *tracer, enum probe_program program, struct uprobe_request request);
/* Has BPF ignore the allocator probes that this process has had so far, as it is given new ones. */
void tracer_disown_probes(struct tracer *tracer, uint32_t pid);
/* Until it goes quiet, BPF stops the root process at an exec from a second thread. */
void tracer_hold_execs(struct tracer *tracer);
/* Until it goes quiet, BPF stops a process at main() and at each mark that may be its end. */
void tracer_hold_marks(struct tracer *tracer);
/* The probes that are in place, for removing them. */
struct uprobes *tracer_uprobes(struct tracer *tracer);

typedef void event_handler(void *context, const void *event, size_t size);

/* Ends the scheduling events and reads of this start, which goes on. */
void tracer_stop_timing(struct tracer *tracer);
/* Resets the tracer for a new start. Only a `timed` one gets scheduling events and reads. */
void tracer_begin(struct tracer *tracer, bool timed, event_handler *on_control,
		  event_handler *on_bulk, void *context);
/* After that: the time between samples, and whether they are all that has stacks. */
void tracer_set_sampling(struct tracer *tracer, uint64_t period_ns, bool light);
/* Call it now and then: it lowers the rate once there are many samples, which then weigh more. */
void tracer_thin_samples(struct tracer *tracer, uint64_t first_period_ns);
/* After tracer_begin(): has the QML engine's news go to a handler. */
void tracer_begin_qml(struct tracer *tracer, event_handler *on_news, void *context);
volatile struct qml_control *tracer_qml_control(struct tracer *tracer);
/* Adds to the `miss_distances` of struct image_control, from which the oldest is dropped. */
void tracer_add_image_miss(struct tracer *tracer, uint32_t distance);
/*
 * Follows the process `pid` from its next exec on, or else any process that execs a file called
 * `name` or `other`. With 0 and NULL, no more processes are awaited.
 */
void tracer_await(struct tracer *tracer, pid_t pid, const char *name, const char *other);
/* Follows a running process and its descendants from its next PROBE_RUNNING_CALL on. */
void tracer_await_call(struct tracer *tracer, pid_t pid, bool awaits_scene);
/* Once the hot programs are attached: also follows the whole PID namespace but for these. */
void tracer_trace_system(struct tracer *tracer, const pid_t spared[SPARED_PROCESSES]);
void tracer_set_frame_rule(struct tracer *tracer, enum frame_rule rule);
/* With `wakes`, each candidate is read at once. */
void tracer_set_candidate_rule(struct tracer *tracer, enum candidate_rule rule, bool wakes);
/* Whether a window's later frames are reported too. */
void tracer_report_frames(struct tracer *tracer, bool wanted);
/* Moves a process past its end mark, when that was a candidate. */
void tracer_end_process(struct tracer *tracer, uint32_t pid);
/* Stops following a thread, and its process if it is the leader. */
void tracer_forget(struct tracer *tracer, uint32_t tid);
/* Stops the reporting, but for threads and allocations if `keeps_threads`. The rings stay. */
void tracer_go_quiet(struct tracer *tracer, bool keeps_threads);
/* Likewise, and detaches the hot programs that are no longer needed, which takes longer. */
void tracer_stop(struct tracer *tracer, bool keeps_threads);
/* After a stop that keeps threads: goes on following them without any hot program. */
void tracer_drop_switches(struct tracer *tracer);
/* Stops, and forgets every process, count and event. */
void tracer_reset(struct tracer *tracer);

enum ring_id {
	RING_CONTROL,
	RING_BULK,
	RING_QML, /* apart, so that it can be read while the bulk events are worked on */
};

int tracer_ring_fd(const struct tracer *tracer, enum ring_id ring); /* to poll */
/* Passes what the ring holds to its handler. */
void tracer_read(struct tracer *tracer, enum ring_id ring);
/* Once quiet: gives the bulk handler a gap for each thread whose last events were lost. */
void tracer_read_gaps(struct tracer *tracer);
/* Gives the bulk handler an event that BPF could not send. */
void tracer_inject(struct tracer *tracer, struct event event);
/* Likewise, that a thread's state was unknown for this time, after which it is taken to run. */
void tracer_inject_unknown(struct tracer *tracer, uint32_t tid, uint64_t from_ns, uint64_t to_ns);

/* Only on 32-bit ARM. `out` gets KERNEL_READ_BYTES, which are 0 if they cannot be read. */
void tracer_read_kernel(struct tracer *tracer, uint64_t address, void *out);
/* The CPU that a followed thread last got, or -1. */
int tracer_busy_cpu(const struct tracer *tracer);
/* Whether BPF had no room for some window or some call of a --mark. */
bool tracer_lost_milestones(const struct tracer *tracer);
/* The losses and the work of all CPUs since the last reset. */
struct cpu_state tracer_counts(struct tracer *tracer);
