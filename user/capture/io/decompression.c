#include "capture/io/decompression.h"

#include <fnmatch.h>
#include <limits.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "capture/process/by_thread.h"

/* The file systems' own functions. The algorithms below them have other callers too. */
static const char *const decompressors[] = {
	"squashfs_decompress",	"squashfs_xz_uncompress",   "ubifs_decompress",
	"z_erofs_decompress",	"z_erofs_decompress_queue", "z_erofs_decompress_pcluster",
	"z_erofs_*_decompress",
};

/* A thread's last sample in a decompressor. */
struct decompressing {
	uint32_t tid;
	uint64_t time_ns;
	uint64_t file; /* BPF's number, or 0 in a look-up */
	UT_hash_handle hh;
};

static bool is_decompressor(const char *name)
{
	for (size_t i = 0; strstr(name, "compress") && i < ARRAY_SIZE(decompressors); i++)
		if (fnmatch(decompressors[i], name, 0) == 0)
			return true;
	return false;
}

/* A function ends where the next symbol starts, and modules are listed in no order. */
static void read_symbols(struct decompression *decompression, struct recording *rec)
{
	auto_fclose FILE *symbols = fopen("/proc/kallsyms", "re");
	ARRAY(unsigned long) starts = {};
	auto_free char *line = NULL;
	size_t room = 0;

	decompression->has_read_symbols = true;
	while (symbols && getline(&line, &room, symbols) > 0) {
		char *rest;
		unsigned long start = strtoul(line, &rest, 16);

		if (!start || strlen(rest) < sizeof(" T "))
			continue;

		char *name = rest + strlen(" T ");

		array_push(&starts, start);
		name[strcspn(name, ". \t\n")] = '\0';
		if (is_decompressor(name))
			array_push(&decompression->functions,
				   (struct decompressor){ start, ULONG_MAX });
	}
	array_for_each(function, &decompression->functions)
		array_for_each(start, &starts)
			if (*start > function->start)
				function->end = MIN(function->end, *start);
	rec->setup.without_decompression = !starts.count;
	if (!starts.count)
		recording_warn(rec, WARNING_NO_KERNEL_SYMBOLS,
			       "The program read from a file system that may be compressed, but "
			       "without the kernel's symbols any decompression counts for the code "
			       "that read. Set CONFIG_KALLSYMS=y, sysctl kernel.kptr_restrict=1.");
	array_free(&starts);
}

static bool is_in_decompressor(const struct decompression *decompression, unsigned long address)
{
	array_for_each(function, &decompression->functions)
		if (address >= function->start && address < function->end)
			return true;
	return false;
}

void decompression_add(struct decompression *decompression, struct recording *rec,
		       const struct wait_event *kernel_stack)
{
	if (!decompression->has_read_symbols)
		read_symbols(decompression, rec);
	for (size_t i = 0; i < KERNEL_FRAMES; i++) {
		if (!is_in_decompressor(decompression, kernel_stack->kernel_stack[i]))
			continue;

		struct decompressing *thread =
			entry_of_thread(decompression->threads, kernel_stack->head.tid);

		thread->time_ns = kernel_stack->time_ns;
		thread->file = kernel_stack->file;
		return;
	}
}

uint32_t decompression_extend(struct decompression *decompression, struct file_names *files,
			      struct recording *rec, const struct event *sample, uint32_t stack)
{
	struct decompressing *thread;

	HASH_FIND(hh, decompression->threads, &sample->head.tid, sizeof(sample->head.tid), thread);
	if (!stack || !thread || thread->time_ns != sample->time_ns)
		return stack;

	uint32_t file = thread->file ? file_names_find(files, rec, thread->file) : 0;
	const struct rec_frame frame = { .name = recording_string(rec, "[decompression]"),
					 .flags = REC_FRAME_DECOMPRESSION,
					 .source = rec->files.items[file].path };

	return recording_stack(rec, stack, recording_frame(rec, &frame));
}

void decompression_clear(struct decompression *decompression)
{
	array_free(&decompression->functions);
	hash_free(decompression->threads, free);
}
