/* Recording starts: the privileged half of the tool. These functions log their errors. */
#pragma once

#include <sys/types.h>

#include "base/strv.h"
#include "recording/file.h"

struct end_mark {
	enum rec_until until;
	const char *file; /* for a symbol: a path, a library's file name, or NULL */
	const char *symbol;
};

#define MAX_USER_MARKS 32

/* The functions of --mark, each with `until` REC_UNTIL_SYMBOL. */
struct user_marks {
	size_t count;
	struct end_mark items[MAX_USER_MARKS];
};

struct capture_options {
	struct end_mark end;
	struct user_marks marks;
	unsigned int sample_hz;	   /* 0 takes no samples and no stacks */
	bool will_count;	   /* some start will count allocations */
	bool will_track;	   /* and pair them with frees */
	unsigned int track_blocks; /* the most live blocks that can be tracked; 0 for the default */
	bool will_list_files;
	const char *btf_path; /* NULL for the kernel's own */
};

struct identity {
	uid_t uid;
	gid_t gid;
	char *name; /* NULL to stay who we are */
};

/* Makes this process that user for good. Returns 0 or a negative errno, and does not log. */
int identity_assume(const struct identity *user);

enum launch_output {
	OUTPUT_INHERIT,
	OUTPUT_TO_STDERR,
	OUTPUT_DISCARD,
};

struct launch {
	const char *path;
	const struct strv *argv;
	const struct strv *environment;
	const struct identity *user;
	enum launch_output output;
	bool keep_running;
};

struct start_plan {
	const struct launch *launch; /* NULL to await a start of `awaited` */
	const char *awaited;	     /* a file name or a path */
	uint64_t timeout_ns;
	bool timed; /* record scheduling, samples and reads */
	bool counted;
	bool tracked;		   /* implies `counted` */
	struct strv *opened_files; /* if not NULL, gains the path of each file that is opened */
};

/* The BPF programs, loaded once for any number of starts, and what earlier starts have taught. */
struct capture;

/* `options` must outlive the capture. */
int capture_open(const struct capture_options *options, struct capture **out);
void capture_free(struct capture *capture);
DEFINE_CLEANUP(capture)

/* Whether this kernel can count allocations. */
bool capture_can_count(const struct capture *capture);

/* One start. A capture has one at a time. */
struct start;

/*
 * Gets ready: places the probes, and lets go of every file that it read, so that the caller can
 * empty the caches next. `plan` and `rec` must outlive the start.
 */
int start_new(struct capture *capture, const struct start_plan *plan, struct recording *rec,
	      struct start **out);
/* The program and the libraries that it is expected to load. */
const struct strv *start_expected_files(const struct start *start);
/*
 * Launches or awaits the program and fills the recording, appending to `writer` unless that is
 * NULL. A start that never reaches its end mark is no error: the recording's outcome tells.
 */
int start_run(struct start *start, struct rec_writer *writer);
/* Whether a probe came too late, and the next start will have it in place. */
bool start_worth_repeating(const struct start *start);
/* Removes the probes, and waits until a launched program has been ended. */
void start_free(struct start *start);
DEFINE_CLEANUP(start)
