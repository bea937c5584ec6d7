/*
 * The probes on main() and the end mark in one start: placed beforehand where the file can be
 * foreseen, and otherwise when the kernel reports it mapped.
 */
#pragma once

#include "capture/forecast.h"
#include "capture/rewrites.h"
#include "capture/tracer.h"
#include "capture/tree.h"

#define THUMB_ADVICE                                                        \
	"is Thumb code, which the kernel cannot probe. Give that function " \
	"__attribute__((target(\"arm\"))), or use --until frame or exit."

struct placed_mark {
	struct file *file;
	enum rec_mark_kind kind;
	pid_t pid;	  /* or EVERY_PROCESS */
	uint64_t time_ns; /* when it was in place; 0 while it is only planned */
};

struct marks {
	struct tracer *tracer;
	const struct end_mark *end;
	struct rewrites *rewrites; /* told of each file that gets a probe */
	struct file *shim;	   /* or NULL */
	ARRAY(struct placed_mark) placed;
};

/* Reads the foreseen files. Logs an error if the end mark cannot be in this program. */
int marks_plan(struct marks *marks, struct files *files, const struct forecast *forecast);
/* Places what was planned. `launched` is the process that is about to exec, or 0. Logs errors. */
int marks_place(struct marks *marks, pid_t launched);
void marks_on_mapping(struct marks *marks, struct image *image, struct file *file);
/* For a file that is being overwritten, and for what it has become. */
void marks_withdraw(struct marks *marks, const struct file *file);
void marks_renew(struct marks *marks, const struct file *old, struct file *new);
void marks_clear(struct marks *marks);

/* When the probe that covers this file in this process was in place, or 0 if none ever was. */
uint64_t marks_placed_ns(const struct marks *marks, enum rec_mark_kind kind,
			 const struct file *file, pid_t pid);
