#include "recording/fixture.h"

#include <string.h>
#include <sys/mman.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/file.h"

static char logged[1024];

uint64_t fixture_random(uint64_t *seed)
{
	*seed = *seed * UINT64_C(6364136223846793005) + 1;
	return *seed ^ *seed >> 32;
}

static uint32_t below(uint64_t *seed, size_t limit)
{
	return fixture_random(seed) % limit;
}

/* Of any length as a varint. */
static uint64_t number(uint64_t *seed)
{
	unsigned int shift = below(seed, 66);

	return shift == 64 ? 0 : shift == 65 ? REC_UNKNOWN : fixture_random(seed) >> shift;
}

static uint32_t string(struct recording *rec, uint64_t *seed)
{
	char text[12] = { 0 };

	for (size_t length = below(seed, sizeof(text)); length--;)
		text[length] = (char)(1 + below(seed, 255));
	return recording_string(rec, text);
}

static void numbers(uint64_t *values, size_t count, uint64_t *seed)
{
	for (size_t i = 0; i < count; i++)
		values[i] = number(seed);
}

/* Items are filled in place, so that their padding stays zero. */
#define new_item(array)                                                              \
	({                                                                           \
		array_reserve((array), (array)->count + 1);                          \
		(typeof((array)->items))memset(&(array)->items[(array)->count++], 0, \
					       sizeof(*(array)->items));             \
	})

static void add_stack(struct recording *rec, uint64_t *seed)
{
	uint32_t path = string(rec, seed);

	*new_item(&rec->modules) = (struct rec_module){ path, string(rec, seed) };

	struct rec_frame *frame = new_item(&rec->frames);

	frame->address = number(seed);
	frame->function = number(seed);
	frame->module = below(seed, rec->modules.count);
	frame->name = string(rec, seed);
	frame->flags = below(seed, 4);
	frame->kind = below(seed, REC_FRAME_QML + 1);
	frame->role = below(seed, REC_QML_ROLES);
	frame->source = string(rec, seed);
	frame->line = number(seed);
	recording_stack(rec, below(seed, rec->stacks.count), rec->frames.count - 1);
}

static void add_exec(struct recording *rec, uint64_t *seed)
{
	struct rec_process *process = new_item(&rec->processes);
	struct rec_exec *exec = new_item(&rec->execs);

	process->pid = number(seed);
	process->local_pid = number(seed);
	process->parent = below(seed, rec->processes.count - 1);
	exec->start_ns = number(seed);
	exec->process = below(seed, rec->processes.count);
	exec->previous = below(seed, rec->execs.count - 1);
	exec->forked = below(seed, 2);
	exec->exe = string(rec, seed);
	exec->argv = rec->arguments.count;
	exec->argc = below(seed, 4);
	for (uint32_t i = 0; i < exec->argc; i++)
		array_push(&rec->arguments, string(rec, seed));
}

static void add_event(struct recording *rec, uint64_t *seed)
{
	struct rec_event *event = new_item(&rec->events);

	event->type = 1 + below(seed, REC_EVENT_TYPES - 1);
	event->detail = below(seed, event->type == REC_SWITCH_OUT ? 4 : 3);
	event->time_ns = number(seed);
	event->value = number(seed);
	event->tid = number(seed);
	event->other = number(seed);
	event->stack = below(seed, rec->stacks.count);
	event->name = below(seed, rec->strings.count);
}

static void add_access(struct recording *rec, uint64_t *seed)
{
	uint32_t path = string(rec, seed);

	*new_item(&rec->files) = (struct rec_file){ path, below(seed, REC_FILE_GONE + 1) };

	struct rec_access *access = new_item(&rec->accesses);

	access->kind = below(seed, REC_ACCESS_REQUEST + 1);
	access->part = below(seed, REC_PART_LOOKUP + 1);
	access->time_ns = number(seed);
	access->value = number(seed);
	access->offset = number(seed);
	access->tid = number(seed);
	access->file = below(seed, rec->files.count);
}

static void add_mark(struct recording *rec, uint64_t *seed)
{
	struct rec_mark *mark = new_item(&rec->marks);
	uint64_t rss[sizeof(mark->rss) / sizeof(uint64_t)];

	numbers(rss, ARRAY_SIZE(rss), seed);
	memcpy(&mark->rss, rss, sizeof(rss));
	mark->time_ns = number(seed);
	mark->minor_faults = number(seed);
	mark->major_faults = number(seed);
	mark->kind = below(seed, REC_MARK_KINDS);
	mark->name = below(seed, rec->strings.count);
	mark->exec = below(seed, rec->execs.count);
	mark->tid = number(seed);
}

static void add_alloc_sample(struct recording *rec, uint64_t *seed)
{
	struct rec_alloc_sample *sample = new_item(&rec->alloc_samples);

	sample->calls = number(seed);
	sample->bytes = number(seed);
	sample->stack = below(seed, rec->stacks.count);
	sample->thread_name = string(rec, seed);
}

static void add_memory_point(struct recording *rec, uint64_t *seed)
{
	uint64_t figures[sizeof(struct rec_memory_point) / sizeof(uint64_t)];

	numbers(figures, ARRAY_SIZE(figures), seed);
	memcpy(new_item(&rec->memory_points), figures, sizeof(figures));
}

static void add_mapping_use(struct recording *rec, uint64_t *seed)
{
	struct rec_mapping_use *use = new_item(&rec->mapping_uses);

	use->time_ns = number(seed);
	use->size_kb = number(seed);
	use->rss_kb = number(seed);
	use->pss_kb = number(seed);
	use->swap_kb = number(seed);
	use->huge_kb = number(seed);
	use->name = string(rec, seed);
	use->count = number(seed);
}

static void add_warning(struct recording *rec, uint64_t *seed)
{
	recording_warn(rec, WARNING_FAILED, "number %u", below(seed, 100));
}

static void change_setup(struct recording *rec, uint64_t *seed)
{
	struct rec_setup *setup = &rec->setup;

	setup->unix_time_s = number(seed);
	setup->sample_period_ns = number(seed);
	setup->tool_version = string(rec, seed);
	setup->kernel = string(rec, seed);
	setup->machine = string(rec, seed);
	setup->name = string(rec, seed);
	setup->until = below(seed, REC_UNTIL_EXIT + 1);
	setup->until_symbol = string(rec, seed);
	setup->launched = below(seed, 2);
	*new_item(&rec->qml) = (struct rec_qml){ 0, REC_QML_UNREADABLE, 0x36, 7, number(seed) };
	new_item(&rec->settings)->key = string(rec, seed);
	rec->settings.items[rec->settings.count - 1].value = string(rec, seed);
	setup->system_ns = number(seed);
	*new_item(&rec->competitors) =
		(struct rec_competitor){ 1, 2, 1, 0, setup->name, 3, 4, 5, number(seed) };
	setup->perturbed = below(seed, 2);
	setup->has_block_events = below(seed, 2);
	setup->has_accesses = below(seed, 2);
	setup->without_misses = below(seed, 2);
	setup->without_decompression = below(seed, 2);
}

static void change_allocs(struct recording *rec, uint64_t *seed)
{
	struct rec_allocs *allocs = &rec->allocs;

	allocs->present = below(seed, 2);
	allocs->complete = below(seed, 2);
	allocs->second_start = below(seed, 2);
	allocs->calls = number(seed);
	allocs->frees = number(seed);
	allocs->bytes = number(seed);
	numbers(allocs->class_calls, REC_SIZE_CLASSES, seed);
	numbers(allocs->class_bytes, REC_SIZE_CLASSES, seed);
}

static void change_outcome(struct recording *rec, uint64_t *seed)
{
	struct rec_outcome *outcome = &rec->outcome;

	outcome->present = below(seed, 2);
	outcome->reason = below(seed, REC_END_SETTLED + 1);
	outcome->exec = below(seed, rec->execs.count);
	outcome->status = number(seed);
	outcome->launch_ns = number(seed);
	outcome->end_ns = number(seed);
	outcome->end_tid = number(seed);
	outcome->crash_stack = below(seed, rec->stacks.count);
	outcome->allocator_name = string(rec, seed);
	outcome->allocator_path = string(rec, seed);
	numbers(outcome->lost, REC_LOSS_CAUSES, seed);
}

void fixture_grow(struct recording *rec, uint64_t *seed, unsigned int size)
{
	static void (*const adders[])(struct recording *, uint64_t *) = {
		add_stack,	  add_exec,    add_event,	 add_access,	  add_mark,
		add_alloc_sample, add_warning, add_memory_point, add_mapping_use,
	};

	for (size_t i = 0; i < size * ARRAY_SIZE(adders); i++)
		adders[below(seed, ARRAY_SIZE(adders))](rec, seed);
	change_setup(rec, seed);
	change_allocs(rec, seed);
	change_outcome(rec, seed);
}

static void assert_items_equal(const void *a, size_t a_bytes, const void *b, size_t b_bytes)
{
	assert_int_equal(a_bytes, b_bytes);
	assert_true(a_bytes == 0 || memcmp(a, b, a_bytes) == 0);
}

/* Item 0 is left out where it is "none": it is not in the file, and its padding is undefined. */
#define assert_table_equal(table, first)                                         \
	assert_items_equal((first) ? a->table.items + 1 : a->table.items,        \
			   (a->table.count - (first)) * sizeof(*a->table.items), \
			   (first) ? b->table.items + 1 : b->table.items,        \
			   (b->table.count - (first)) * sizeof(*b->table.items))

void fixture_assert_equal(const struct recording *a, const struct recording *b)
{
	assert_memory_equal(&a->setup, &b->setup, sizeof(a->setup));
	assert_memory_equal(&a->allocs, &b->allocs, sizeof(a->allocs));
	assert_memory_equal(&a->outcome, &b->outcome, sizeof(a->outcome));
	assert_int_equal(a->strings.count, b->strings.count);
	for (size_t i = 0; i < a->strings.count; i++)
		assert_string_equal(recording_text(a, i), recording_text(b, i));
	assert_table_equal(modules, 1);
	assert_table_equal(frames, 1);
	assert_table_equal(stacks, 1);
	assert_table_equal(processes, 1);
	assert_table_equal(execs, 1);
	assert_table_equal(settings, 0);
	assert_table_equal(qml, 0);
	assert_table_equal(arguments, 0);
	assert_table_equal(events, 0);
	assert_table_equal(files, 1);
	assert_table_equal(accesses, 0);
	assert_table_equal(marks, 0);
	assert_table_equal(alloc_samples, 0);
	assert_table_equal(memory_points, 0);
	assert_table_equal(mapping_uses, 0);
	assert_table_equal(warnings, 0);
}

void fixture_assert_consistent(const struct recording *rec)
{
	size_t strings = rec->strings.count, stacks = rec->stacks.count;

	array_for_each(file, &rec->files)
		assert_true(file->path < strings);
	array_for_each(access, &rec->accesses)
		assert_true(access->file < rec->files.count);
	array_for_each(module, &rec->modules)
		assert_true(module->path < strings && module->build_id < strings);
	array_for_each(frame, &rec->frames)
		assert_true(frame->module < rec->modules.count && frame->name < strings);
	for (size_t id = 1; id < stacks; id++)
		assert_true(rec->stacks.items[id].parent < id &&
			    rec->stacks.items[id].frame < rec->frames.count);
	array_for_each(argument, &rec->arguments)
		assert_true(*argument < strings);
	for (size_t id = 1; id < rec->execs.count; id++) {
		const struct rec_exec *exec = &rec->execs.items[id];

		assert_true(exec->previous < id && exec->process < rec->processes.count &&
			    exec->exe < strings);
		assert_true((uint64_t)exec->argv + exec->argc <= rec->arguments.count);
	}
	array_for_each(event, &rec->events) {
		assert_in_range(event->type, REC_THREAD_START, REC_EVENT_TYPES - 1);
		assert_true(event->stack < stacks && event->name < strings);
		assert_true(event->type != REC_SWITCH_OUT || event->detail <= REC_OFF_IO);
	}
	array_for_each(mark, &rec->marks)
		assert_true(mark->kind < REC_MARK_KINDS && mark->exec < rec->execs.count);
	array_for_each(sample, &rec->alloc_samples)
		assert_true(sample->stack < stacks && sample->thread_name < strings);
	array_for_each(warning, &rec->warnings)
		assert_true(warning->code < strings && warning->message < strings);
	assert_true(rec->setup.name < strings && rec->setup.until <= REC_UNTIL_EXIT);
	assert_true(rec->outcome.exec < rec->execs.count && rec->outcome.crash_stack < stacks);
	assert_true(rec->outcome.reason <= REC_END_SETTLED);
}

int fixture_empty_file(void)
{
	int fd = memfd_create("recording", MFD_CLOEXEC);

	assert_true(fd >= 0);
	return fd;
}

struct wire_buffer fixture_contents(int fd)
{
	struct wire_buffer file = { .count = lseek(fd, 0, SEEK_END) };

	array_reserve(&file, file.count);
	assert_int_equal(pread(fd, file.items, file.count, 0), file.count);
	return file;
}

struct wire_buffer fixture_write(const struct recording *rec)
{
	auto_close int fd = fixture_empty_file();
	auto_drop(rec_writer) struct rec_writer *writer = rec_writer_new(fd);

	assert_int_equal(rec_writer_finish(writer, rec), 0);
	return fixture_contents(fd);
}

struct wire_buffer fixture_header(void)
{
	struct wire_buffer file = { 0 };

	wire_put_bytes(&file, "\x89MTREC\r\n\2\0\0\0", 12);
	return file;
}

void fixture_add_chunk(struct wire_buffer *file, const void *raw, size_t size, uint32_t flags)
{
	uLongf packed = compressBound(size);
	auto_free uint8_t *stored = xcalloc(packed + 1, 1);
	uint8_t header[WIRE_CHUNK_HEADER_BYTES];

	assert_int_equal(compress(stored, &packed, raw, size), Z_OK);
	stored[packed++] = WIRE_CHUNK_END;
	wire_chunk_encode(&(struct wire_chunk){ packed, size, flags, crc32(0, stored, packed) },
			  header);
	wire_put_bytes(file, header, sizeof(header));
	wire_put_bytes(file, stored, packed);
}

struct recording *fixture_read_fd(int fd, const struct rec_limits *limits)
{
	struct recording *rec = NULL;
	FILE *real_stderr = stderr;

	memset(logged, 0, sizeof(logged));
	stderr = fmemopen(logged, sizeof(logged) - 1, "w");

	int r = limits ? recording_read_within(fd, "some.rec", limits, &rec)
		       : recording_read(fd, "some.rec", &rec);

	fclose(stderr);
	stderr = real_stderr;
	assert_int_equal(r < 0, rec == NULL);
	assert_int_equal(r < 0, logged[0] != '\0');
	return rec;
}

struct recording *fixture_read(const void *bytes, size_t size, const struct rec_limits *limits)
{
	auto_close int fd = fixture_empty_file();

	assert_int_equal(file_write_all(fd, bytes, size), 0);
	assert_int_equal(lseek(fd, 0, SEEK_SET), 0);
	return fixture_read_fd(fd, limits);
}

void fixture_assert_logged(const char *words)
{
	if (!strstr(logged, words) || !strstr(logged, "some.rec"))
		fail_msg("expected '%s' in: %s", words, logged);
	assert_ptr_equal(strchr(logged, '\n'), logged + strlen(logged) - 1);
}
