/*
 * What one start left behind: the only thing that passes from capture to analysis.
 *
 * An id is an index into its table, which only grows. Strings, modules, frames, stacks, processes,
 * execs and files keep item 0 for "none", and an item refers only to items added before it. Times
 * are nanoseconds of CLOCK_MONOTONIC, and 0 where there was none. Thread and process ids are the
 * kernel's own, of the root PID namespace, unless named `local`.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/array.h"
#include "recording/memory_records.h"

/* Marks a counter that was not measured. */
#define REC_UNKNOWN UINT64_MAX
/* Class 0 holds sizes up to 8 bytes, class n those up to 8 << n, and the last all larger ones. */
#define REC_SIZE_CLASSES 24
/* Counts every frame, a truncated root too. A file with a deeper stack is refused. */
#define REC_MAX_STACK_DEPTH 2048
/* recording_string() cuts longer texts. */
#define REC_MAX_STRING_BYTES 262144
/* The tracer keeps no more of a command line. */
#define REC_MAX_COMMAND_BYTES 4096
/* Replaces the last word of a longer one that masking has shortened, since its size hides that. */
#define REC_COMMAND_CUT "<cut off>"
/* recording_warn() adds no more, and a file with more is refused. */
#define REC_MAX_WARNINGS 1000

/* An ELF file whose code ran. */
struct rec_module {
	uint32_t path;	   /* string */
	uint32_t build_id; /* string, in hexadecimal */
};

enum rec_frame_flags {
	REC_FRAME_ALLOCATOR = 1 << 0, /* malloc's own code, or a C++ operator in front of it */
	REC_FRAME_TRUNCATED = 1 << 1, /* stands at the root for callers that were not found */
	/* Stands at the leaf for the kernel's work on a compressed file, which is its `source`. */
	REC_FRAME_DECOMPRESSION = 1 << 2,
	REC_FRAME_INLINED = 1 << 3, /* into its caller; from symbolize(), and never in a file */
};

/* Why a stack's callers were not found. */
enum rec_cut {
	REC_CUT_NONE,	   /* they were; on a truncated frame, the reason was not recorded */
	REC_CUT_LIMIT,	   /* it is deeper than what is copied or kept */
	REC_CUT_OWN_STACK, /* it is not the thread's stack, but a coroutine's or a signal's */
	REC_CUT_NO_TABLES, /* the outermost frame that is in a file has no unwind entry */
	REC_CUT_NO_FILE,   /* the outermost frame is in no file that could be read */
	REC_CUT_BAD_FRAME, /* its unwind entry led to no caller */
	REC_CUTS
};

enum rec_frame_kind {
	REC_FRAME_NATIVE, /* machine code, told by its module and address */
	REC_FRAME_QML,	  /* what the QML engine worked on, told by its name, source and line */
};

/*
 * What a QML frame stands for. It is the callee of the native frame that worked on it, so the
 * native frames go on below it, and the innermost QML frame of a stack is the place to blame. It
 * has no module and no address. Its `source` is never 0: a local file's path, or a URL without
 * query or credentials, such as "qrc:/Menu.qml". Its `name` is never 0 either.
 */
enum rec_qml_role {
	REC_QML_FUNCTION, /* the function's name, or "(anonymous)"; the line that is running */
	REC_QML_BINDING,  /* the property, as "width"; the line that is running, or the binding's */
	REC_QML_HANDLER,  /* as "onCompleted"; likewise */
	REC_QML_OBJECT,	  /* being created, completed or laid out: its type, as "Image"; its line */
	REC_QML_FILE,	  /* being loaded or compiled: the name is "(load)", and the line 0 */
	REC_QML_IMPORT,	  /* as "import QtQuick.Controls"; the statement's line, or 0 if unknown */
	REC_QML_ROLES
};

struct rec_frame {
	uint64_t address;  /* in the module's own addresses; for a caller, inside its call */
	uint64_t function; /* where the function starts, or 0 if that is unknown */
	uint32_t module;   /* 0 for code outside any file, such as a JIT's */
	uint32_t name;	   /* string, demangled; 0 without a symbol */
	uint32_t flags;
	uint32_t kind;
	/* Either can be 0. A native frame gets them from symbolize(), after it has been read. */
	uint32_t source; /* string */
	uint32_t line;
	uint32_t cut;	     /* rec_cut, for a truncated frame */
	uint32_t role;	     /* rec_qml_role, for a QML frame */
	uint32_t callee;     /* string: what a program calls here through its PLT or GOT */
	uint32_t found_name; /* string, where there is no `name`; likewise, and never in a file */
};

/* A frame called from the stack `parent`. It is complete unless its root is a truncated frame. */
struct rec_stack {
	uint32_t parent;
	uint32_t frame;
};

/* A process, from its fork or its first traced exec on. Its pid may be used again by a later one.
 */
struct rec_process {
	uint32_t pid;
	uint32_t local_pid; /* as the user's `ps` shows it */
	uint32_t parent;    /* the process that forked it; 0 if that was not traced */
};

/* Of a process that lived at the end mark, from one reading a moment after that. */
struct rec_process_memory {
	uint32_t process;
	uint64_t rss_kb;
	uint64_t pss_kb;
};

/*
 * One program's run in a process: an exec, for short. Each call of execve() begins one. So does
 * each fork: that copy keeps the program, the exec mark and the main() of its parent's exec.
 */
struct rec_exec {
	uint64_t start_ns; /* of the execve() or the fork */
	uint32_t process;
	uint32_t previous; /* the exec that called execve() or fork() */
	uint32_t forked;   /* 1 for a copy */
	uint32_t exe;	   /* string */
	uint32_t argv;	   /* a run of `argc` items in `arguments`; only the first exec has any */
	uint32_t argc;
	uint32_t was_running; /* before the span began, so `start_ns` is no exec's or fork's time */
};

enum rec_event_type {
	/*
	 * A thread exists and is runnable. `other` is its creator, or 0 if that was not traced;
	 * `value` its process, `name` its name. An id may be used again after REC_THREAD_EXIT.
	 */
	REC_THREAD_START = 1,
	REC_THREAD_NAME, /* `name` */
	REC_THREAD_EXIT,
	REC_SWITCH_IN,
	/* `detail` is a rec_off_cpu; `other` the system call or REC_NO_SYSCALL, `value` its first
	 * argument. */
	REC_SWITCH_OUT,
	/*
	 * `tid` is being woken. `detail` is a rec_waker; `other` is the waking thread if that is
	 * traced (in format 1, if it is of the same process), and `name` that of another process.
	 * It can come just before the switch-out that it ends, can come without any sleep, and is
	 * now and then missing.
	 */
	REC_WAKE,
	/*
	 * The thread was on a CPU; `detail` is a rec_cpu_mode. `value` is how long it had been
	 * there since its last sample or switch-in, or 0; once the rate has been lowered, at least
	 * the period. `other` is the kB that its system call has made resident since then, if that
	 * fills a mapping.
	 */
	REC_SAMPLE,
	REC_READ,     /* it asked a block device for `value` bytes */
	REC_RSS_GAIN, /* sampled: its page faults added about `value` resident bytes */
	/* Events of this thread were lost: its state is unknown from `value` to its next switch. */
	REC_GAP,
	/*
	 * These tell more of the thread's switch-out at this very time. It waits for a rec_object,
	 * which is `detail`; `name` is its path or address, and `other` a network peer's port.
	 */
	REC_WAIT_OBJECT,
	REC_WAIT_KERNEL, /* `name` is the kernel's functions, innermost first, joined by ";" */
	/*
	 * It called one of Qt's image readers; `detail` is a rec_image_step. `value` tells one
	 * reader from another, `name` is the image's source or 0, and `other` its size or 0.
	 */
	REC_IMAGE,
	REC_EVENT_TYPES
};

enum rec_image_step {
	REC_IMAGE_REQUEST, /* for a file, which may be cached; or with a stack, for a URL that is
			      not */
	REC_IMAGE_OPEN,	   /* a reader gets its source */
	/* This and the two that draw have a stack, and the source if that was unknown before. */
	REC_IMAGE_READ,
	REC_IMAGE_DONE,	 /* that read ends, with a size */
	REC_IMAGE_PARSE, /* an SVG renderer gets its source; with a stack */
	REC_IMAGE_DRAW,	 /* with a size */
	REC_IMAGE_DRAW_PART,
};

/* The source of an image that comes from no file. */
#define REC_IMAGE_IN_MEMORY "[memory]"

/* The width is in the upper half. 0 if they are no size. */
static inline uint32_t rec_image_size(int64_t width, int64_t height)
{
	bool fits = width > 0 && width <= UINT16_MAX && height > 0 && height <= UINT16_MAX;

	return fits ? (uint32_t)(width << 16 | height) : 0;
}

#define REC_NO_SYSCALL UINT32_MAX

enum rec_off_cpu {
	REC_OFF_PREEMPTED,
	REC_OFF_SLEEP,
	REC_OFF_UNINTERRUPTIBLE,
	REC_OFF_IO,
	REC_OFF_STOPPED, /* by a signal, a debugger or a freezer */
};

enum rec_object {
	REC_OBJECT_NONE,
	REC_OBJECT_FILE,
	REC_OBJECT_DEVICE,
	REC_OBJECT_PIPE,
	REC_OBJECT_LOCAL_SOCKET,
	REC_OBJECT_NETWORK_SOCKET,
	REC_OBJECT_ANONYMOUS, /* its name is its kind, such as "[timerfd]" */
};

enum rec_waker {
	REC_WAKER_KERNEL, /* an interrupt or a kernel thread; in old recordings a timer too */
	REC_WAKER_THREAD,
	REC_WAKER_PROCESS,
	REC_WAKER_TIMER,
	REC_WAKER_STORAGE, /* asynchronous I/O of its process has completed */
};

enum rec_cpu_mode {
	REC_CPU_USER,
	REC_CPU_KERNEL,
	REC_CPU_PAGE_FAULT,
};

/* Events are in no particular order. Switch-outs, samples and RSS gains can have a stack. */
struct rec_event {
	uint64_t time_ns;
	uint64_t value;
	uint32_t tid;
	uint32_t other;
	uint32_t stack;
	uint32_t name; /* string */
	uint8_t type;
	uint8_t detail;
};

enum rec_file_type {
	REC_FILE_REGULAR, /* it can be opened by its path */
	REC_FILE_DIRECTORY,
	REC_FILE_NAME, /* a path that was only looked up */
	REC_FILE_GONE, /* deleted, or on a file system that is not mounted here */
};

/* How the path of a deleted file ends, and the name of a folder's files that never had one. */
#define REC_DELETED " (deleted)"
#define REC_TEMPORARY "[temporary]"

struct rec_file {
	uint32_t path; /* string */
	uint32_t type;
};

enum rec_access_kind {
	REC_ACCESS_WAIT, /* the thread's switch-out at this very time waits for the file */
	REC_ACCESS_READ, /* the REC_READ of `value` bytes at this time is for the file */
	REC_ACCESS_MAJOR_FAULT,
	REC_ACCESS_CACHE, /* `value` bytes from `offset` on entered the page cache */
	/* A look-up that ends now, and took `value` ns, found nothing; `file` is the directory. */
	REC_ACCESS_MISS,
	REC_ACCESS_REQUEST, /* the device took `value` ns over a read request issued now */
};

enum rec_file_part {
	REC_PART_CONTENTS,
	REC_PART_METADATA,
	REC_PART_LOOKUP, /* the directories and inodes on the way to it */
};

/* What a thread did with a file, which is 0 if that is not known. They are in the order seen. */
struct rec_access {
	uint64_t time_ns;
	uint64_t value;
	uint64_t offset;
	uint32_t tid;
	uint32_t file;
	uint8_t kind;
	uint8_t part;
};

enum rec_mark_kind {
	REC_MARK_EXEC,
	REC_MARK_MAIN,
	REC_MARK_END,
	REC_MARK_STOP,	 /* the last counters of an exec that did not reach the end mark */
	REC_MARK_WINDOW, /* a window's first frame */
	REC_MARK_USER,	 /* a --mark; its time is 0 if it was never reached */
	REC_MARK_FROM,	 /* the call at which --from begins the span, in any exec; likewise */
	REC_MARK_KINDS
};

struct rec_mark {
	uint64_t time_ns;
	uint64_t minor_faults; /* of the whole process so far, or REC_UNKNOWN */
	uint64_t major_faults;
	struct rec_rss rss;
	uint32_t kind;
	uint32_t exec;
	uint32_t tid;
	uint32_t name; /* string: the probed function, for an end, a window, a --mark or a --from */
	/* Of a window, at its first frame. Each is 0 if it is unknown. */
	uint32_t title; /* string */
	uint32_t width, height;
	uint32_t is_splash;
};

/* A sampled allocation, standing for this many calls and bytes. Either can be 0. */
struct rec_alloc_sample {
	uint64_t calls;
	uint64_t bytes;
	uint32_t stack;
	uint32_t thread_name; /* string */
};

/* Exact counts from main() to the end. Only format 1 can have them from a second start. */
struct rec_allocs {
	uint32_t present;
	uint32_t complete; /* every entry point was probed, all the way to the end mark */
	uint32_t second_start;
	uint64_t calls;
	uint64_t frees;
	uint64_t bytes;
	uint64_t class_calls[REC_SIZE_CLASSES];
	uint64_t class_bytes[REC_SIZE_CLASSES];
	uint64_t probe_hits; /* counted calls or not, or REC_UNKNOWN */
};

struct rec_warning {
	uint32_t code;	  /* string, such as "late-attach" */
	uint32_t message; /* string */
};

/* An option that the start was made with: see settings.h. */
struct rec_setting {
	uint32_t key;	/* string */
	uint32_t value; /* string */
};

enum rec_until {
	REC_UNTIL_FRAME,
	REC_UNTIL_SYMBOL,
	REC_UNTIL_EXIT,
};

/* How the start was made; known before it. */
struct rec_setup {
	uint64_t unix_time_s;
	uint64_t sample_period_ns; /* 0: no samples and no stacks were taken */
	uint32_t tool_version;	   /* string */
	uint32_t kernel;	   /* string */
	uint32_t machine;	   /* string, such as "x86_64" */
	uint32_t name;		   /* string: the program as the user named it */
	uint32_t until;		   /* rec_until */
	uint32_t until_symbol;	   /* string */
	uint32_t launched;	   /* 0 if it was awaited */
	uint32_t perturbed;	   /* allocator probes ran in the timed start */
	uint32_t has_block_events;
	struct rec_prefetch {
		uint32_t list; /* string: its path; 0 if nothing was read ahead */
		uint64_t start_ns;
		uint64_t end_ns;
		uint64_t files;
		uint64_t skipped_files;
		uint64_t bytes;
	} prefetch;
	uint32_t has_accesses;	 /* set when they are recorded, at the end */
	uint32_t without_misses; /* failed look-ups were not traced */
	uint32_t running_pid;	 /* of --pid with --from, in the tool's namespace; or 0 */
	uint32_t repeats_stacks; /* the file may hold a stack under several ids */
	uint32_t cpu_only; /* it shared its CPU with another start, so its times are no latencies */
	uint32_t has_stops;		/* without it, a stop looks like a sleep */
	uint64_t system_ns;		/* from then on the whole PID namespace was traced; or 0 */
	uint32_t without_decompression; /* it counts for the code that read */
};

/* Each end mark is also the reason for which a start that reached it has ended. */
enum rec_end_reason {
	REC_END_FRAME = REC_UNTIL_FRAME,
	REC_END_SYMBOL = REC_UNTIL_SYMBOL,
	REC_END_EXIT = REC_UNTIL_EXIT,
	REC_END_SIGNAL,
	REC_END_TIMEOUT,
	REC_END_INTERRUPTED,
	REC_END_SETTLED, /* without the window that was asked for */
};

enum rec_loss {
	REC_LOST_SCHED,
	REC_LOST_SAMPLES,
	REC_LOST_STACKS,
	REC_LOST_READS,
	REC_LOST_TASKS,
	REC_LOST_MAPPINGS,
	REC_LOSS_CAUSES
};

/* How it ended. A recording that was cut off has none. */
struct rec_outcome {
	uint32_t present;
	uint32_t reason; /* rec_end_reason; the end mark was reached only if there is a REC_MARK_END
			  */
	uint32_t exec;	 /* the measured one; 0 if nothing started */
	uint32_t status; /* the exit code for REC_END_EXIT, the signal for REC_END_SIGNAL */
	uint64_t launch_ns;
	uint64_t end_ns;
	uint32_t end_tid;	 /* the thread from which the critical path leads back */
	uint32_t crash_stack;	 /* for REC_END_SIGNAL */
	uint32_t allocator_name; /* string; 0 if its code was not recognised, so no frame is flagged
				  */
	uint32_t allocator_path; /* string */
	uint64_t lost[REC_LOSS_CAUSES];
	/* From then on there are marks but no events, since a limit was reached; or 0. */
	uint64_t events_end_ns;
	uint32_t argv, argc; /* those of `exec`, if its own record has none */
	uint32_t has_images; /* `exec` has a known Qt, and REC_IMAGE tells of all its images */
	/* Of an awaited start. Its times count from the kernel's start, but not during a suspend.
	 */
	struct rec_boot {
		uint32_t present;
		uint64_t suspended_at_launch_ns, suspended_at_end_ns; /* in all, by then */
		uint64_t held_ns; /* how long the tool took to get ready, if someone waited for that
				   */
	} boot;
	/* The frame with which the program settled, and the last that brought content; or 0. */
	uint64_t settled_ns, content_ns;
	uint64_t cpu_at_main_ns, cpu_at_end_ns; /* of the process so far, if `cpu_only`; or 0 */
	uint32_t animates;			/* it drew on without end */
};

enum rec_qml_status {
	REC_QML_DECODED,
	REC_QML_UNUSED,		 /* the program loaded no QML */
	REC_QML_UNKNOWN_VERSION, /* this Qt's structures are not known */
	REC_QML_PROCESS_GONE,	 /* it ended or called exec before its names were read */
	REC_QML_ARCHITECTURE,	 /* not on this processor */
	REC_QML_NO_PROBES,	 /* the engine's probes were missing or late, or lost events */
	REC_QML_UNREADABLE,	 /* the kernel did not let the tool read the program's memory */
	REC_QML_STATUSES
};

/*
 * Whether the stacks of an exec have their QML frames. Each exec that mapped the QML library while
 * stacks were taken has one, and so has the measured one. Older recordings have none.
 */
struct rec_qml {
	uint32_t exec;
	uint32_t status;     /* rec_qml_status */
	uint32_t format;     /* the version of Qt's compiled units, or 0 if none was seen */
	uint64_t probe_hits; /* of the engine's probes */
	uint64_t decode_ns;  /* spent by the tool */
};

/* What became of Qt's disk cache of compiled QML, in the exec that reached the end mark. */
struct rec_qml_cache {
	uint32_t present;    /* it had the QML library */
	uint32_t folder;     /* string: where Qt looked for entries, or could not; or 0 */
	uint32_t off_by;     /* string: the variable that it was started with, and not its value */
	uint32_t consulted;  /* Qt looked for a compiled file, or mapped one */
	uint32_t written;    /* this start stored an entry */
	uint32_t unwritable; /* it stored none, and the folder is known to refuse it */
};

/*
 * With --system: how the processes of one name got in the way of the path of one phase, which its
 * times identify. A phase that was looked at has an item without a name too, with the path's waits.
 */
struct rec_competitor {
	uint64_t phase_start_ns;
	uint64_t phase_end_ns;
	uint32_t of_span;
	uint32_t is_measured; /* they are the other threads of the measured process */
	uint32_t name;	      /* string */
	uint64_t cpu_ns;      /* on the CPU that the path was waiting for */
	uint64_t storage_ns; /* the path's waits for storage during which they asked for some too */
	uint64_t read_bytes; /* in those waits */
	uint64_t written_bytes;
};

struct recording {
	struct rec_setup setup;
	struct rec_outcome outcome;
	struct rec_allocs allocs;
	struct rec_follow follow;
	struct rec_tracking tracking;
	struct rec_heap heap;
	struct rec_qml_cache qml_cache;
	bool incomplete; /* the file ended before its last chunk */
	/* The first items of these tables, which are only in the file: see rec_writer_save(). */
	struct rec_dropped {
		bool any;
		size_t stacks, events, accesses;
		uint64_t read_bytes; /* of those events */
	} dropped;

	ARRAY(char *) strings; /* any bytes but NUL; item 0 is "" */
	ARRAY(struct rec_module) modules;
	ARRAY(struct rec_frame) frames;
	ARRAY(struct rec_stack) stacks;
	ARRAY(uint32_t) arguments; /* strings */
	ARRAY(struct rec_process) processes;
	ARRAY(struct rec_process_memory) process_memory;
	ARRAY(struct rec_exec) execs;
	ARRAY(struct rec_setting) settings;
	ARRAY(struct rec_event) events;
	ARRAY(struct rec_file) files;
	ARRAY(struct rec_access) accesses;
	ARRAY(struct rec_mark) marks;
	ARRAY(struct rec_alloc_sample) alloc_samples;
	ARRAY(struct rec_memory_point) memory_points;
	ARRAY(struct rec_mapping_use) mapping_uses;
	ARRAY(struct rec_live_sample) live_samples;
	ARRAY(struct rec_qml) qml;
	ARRAY(struct rec_competitor) competitors;
	ARRAY(struct rec_warning) warnings;

	struct rec_index *index; /* private: finds equal items */
};
