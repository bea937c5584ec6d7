#include "capture/marks.h"

#include "base/duration.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "binary/libraries.h"
#include "capture/mark_sites.h"

/* Stands for the launched process until there is one. */
#define LAUNCHED_PROCESS (-1)

/* A probe in a library that every process uses would slow the whole machine. */
static bool is_used_by_all(const struct file *file)
{
	static const char *const prefixes[] = { "ld-",	      "libc.so",   "libc-",   "libm.so",
						"libpthread", "libstdc++", "libgcc_s" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (starts_with(path_name(file->path), prefixes[i]))
			return true;
	return false;
}

static const struct placed_mark *find(const struct marks *marks, enum rec_mark_kind kind,
				      const struct file *file, pid_t pid)
{
	array_for_each(mark, &marks->placed)
		if (mark->kind == kind && mark->file == file &&
		    (mark->pid == pid || mark->pid == EVERY_PROCESS))
			return mark;
	return NULL;
}

uint64_t marks_placed_ns(const struct marks *marks, enum rec_mark_kind kind,
			 const struct file *file, pid_t pid)
{
	const struct placed_mark *mark = find(marks, kind, file, pid);

	return mark ? mark->time_ns : 0;
}

static const struct offsets *sites_of(const struct placed_mark *mark)
{
	return mark->kind == REC_MARK_MAIN ? &mark->file->main : &mark->file->end;
}

/* Returns NULL if the file has no such mark, or it is covered already. */
static struct placed_mark *plan(struct marks *marks, enum rec_mark_kind kind, struct file *file,
				pid_t pid)
{
	struct placed_mark mark = { .file = file, .kind = kind, .pid = pid };

	if (!sites_of(&mark)->list.count || find(marks, kind, file, pid))
		return NULL;
	return array_push(&marks->placed, mark);
}

static int place(struct marks *marks, struct placed_mark *mark)
{
	auto_free char *path = file_probe_path(mark->file);
	struct uprobe_request request = {
		.program_fd = mark->kind == REC_MARK_MAIN ? marks->tracer->main_program
							  : marks->tracer->end_program,
		.path = path,
		.offsets = sites_of(mark)->list.items,
		.count = sites_of(mark)->list.count,
		.pid = mark->pid,
		.owner = mark->file,
	};
	int r = uprobes_attach(&marks->tracer->uprobes, &request);

	if (r == 0) {
		mark->time_ns = now_ns();
		rewrites_watch(marks->rewrites, mark->file, path);
	}
	return r;
}

/* Returns whether the file has the end mark. */
static bool plan_end(struct marks *marks, struct file *file, bool is_program)
{
	if (!file || file->is_shim)
		return false;
	mark_sites_end(file, marks->end, is_program);

	plan(marks, REC_MARK_END, file, is_used_by_all(file) ? LAUNCHED_PROCESS : EVERY_PROCESS);
	return file_has_end_mark(file);
}

static struct file *open_library(struct files *files, const struct forecast *forecast,
				 const char *name)
{
	auto_free char *path = library_find(
		name, &(struct library_search){ .library_path = forecast->library_path });

	return path ? files_open(files, path) : NULL;
}

static int plan_named_file(struct marks *marks, struct files *files,
			   const struct forecast *forecast)
{
	const struct end_mark *end = marks->end;
	struct file *file = NULL;

	array_for_each(known, &files->all)
		if ((*known)->fd >= 0 && mark_sites_file_is_named(*known, end->file))
			file = *known;
	file = file ?: files_open(files, end->file) ?: open_library(files, forecast, end->file);
	if (!file && strchr(end->file, '/'))
		return log_error(ERROR_USAGE,
				 "--until: there is no file %s. Give the path of the program or "
				 "library that has %s.",
				 end->file, end->symbol);
	if (file && !plan_end(marks, file, false))
		return log_error(ERROR_USAGE,
				 "--until: %s has no function %s. `nm -CD` lists those that it "
				 "exports; a stripped file has no others.",
				 file->path, end->symbol);
	return 0;
}

static int plan_ends(struct marks *marks, struct files *files, const struct forecast *forecast)
{
	const struct end_mark *end = marks->end;
	bool found = false;

	array_for_each(program, &forecast->programs)
		found |= plan_end(marks, *program, true);
	array_for_each(library, &forecast->libraries)
		if (!found || !forecast->certain)
			found |= plan_end(marks, *library, false);
	if (found || end->until == REC_UNTIL_EXIT)
		return 0;
	if (end->until == REC_UNTIL_FRAME) {
		for (const char *const *name = mark_sites_frame_libraries(); *name; name++)
			plan_end(marks, open_library(files, forecast, *name), false);
		return 0;
	}
	if (end->file)
		return plan_named_file(marks, files, forecast);
	if (!forecast->certain)
		return 0;
	return log_error(ERROR_USAGE,
			 "--until: neither %s nor its libraries have a function %s. Check the name "
			 "with `nm -C`; for one in a plugin or another program, give FILE:SYMBOL.",
			 path_name(forecast->programs.items[0]->path), end->symbol);
}

int marks_plan(struct marks *marks, struct files *files, const struct forecast *forecast)
{
	int r = plan_ends(marks, files, forecast);

	if (r < 0)
		return r;
	if (marks->shim)
		plan(marks, REC_MARK_MAIN, marks->shim, EVERY_PROCESS);
	if (marks->shim && marks->end->until == REC_UNTIL_FRAME)
		plan(marks, REC_MARK_END, marks->shim, EVERY_PROCESS);
	array_for_each(file, &files->all) {
		if ((*file)->is_shim)
			continue;
		if (marks->end->until == REC_UNTIL_SYMBOL && (*file)->end.thumb &&
		    !(*file)->end.list.count)
			return log_error(ERROR_USAGE, "--until: %s in %s " THUMB_ADVICE,
					 marks->end->symbol, path_name((*file)->path));
		if ((*file)->learnt_end)
			plan_end(marks, *file, false);
		if ((*file)->learnt_main)
			plan(marks, REC_MARK_MAIN, *file, EVERY_PROCESS);
	}
	/* A wrapper forks, so its program's pid is not known. Other programs' events do not count.
	 */
	array_for_each(program, &forecast->programs) {
		mark_sites_main(*program);
		plan(marks, REC_MARK_MAIN, *program,
		     *program == forecast->command ? LAUNCHED_PROCESS : EVERY_PROCESS);
	}
	return 0;
}

int marks_place(struct marks *marks, pid_t launched)
{
	array_for_each(mark, &marks->placed) {
		if (mark->pid == LAUNCHED_PROCESS && !launched)
			continue;
		if (mark->pid == LAUNCHED_PROCESS)
			mark->pid = launched;

		int r = place(marks, mark);

		if (r < 0)
			return log_error(
				-EIO,
				"cannot place a probe in %s: %s. Run `mtrace-start check` to "
				"see whether this kernel has uprobes.",
				mark->file->path, strerror(-r));
	}
	return 0;
}

static void place_now(struct marks *marks, enum rec_mark_kind kind, struct file *file, pid_t pid)
{
	struct placed_mark *mark = plan(marks, kind, file, pid);
	int r = mark ? place(marks, mark) : 0;

	/* The process is often gone by now. A mark that this costs is reported as too late. */
	if (r < 0)
		log_debug("no probe in %s: %s", file->path, strerror(-r));
}

void marks_on_mapping(struct marks *marks, struct image *image, struct file *file)
{
	pid_t pid = (pid_t)image->local_pid;

	if (file == image->exe && mark_sites_main(file)->list.count)
		place_now(marks, REC_MARK_MAIN, file, pid);
	/* As for the dynamic linker, the first file with a symbol is the one meant. */
	if (image->has_end_mark)
		return;
	mark_sites_end(file, marks->end, file == image->exe);
	if (!file_has_end_mark(file))
		return;
	image->has_end_mark = true;
	place_now(marks, REC_MARK_END, file, is_used_by_all(file) ? pid : EVERY_PROCESS);
}

void marks_withdraw(struct marks *marks, const struct file *file)
{
	uprobes_release_owner(&marks->tracer->uprobes, file);
}

void marks_renew(struct marks *marks, const struct file *old, struct file *new)
{
	for (size_t i = 0, count = marks->placed.count; i < count; i++) {
		struct placed_mark mark = marks->placed.items[i];

		if (mark.file != old || !mark.time_ns)
			continue;
		if (mark.kind == REC_MARK_MAIN)
			mark_sites_main(new);
		else
			mark_sites_end(new, marks->end, true);
		place_now(marks, mark.kind, new, mark.pid);
	}
}

void marks_clear(struct marks *marks)
{
	array_free(&marks->placed);
}
