#include "recording/extent.h"

#include <string.h>

#include "base/hash.h"
#include "recording/schema.h"

struct seen_thread {
	uint32_t tid;
	UT_hash_handle hh;
};

/* Returns whether the ids are still within the limit. */
static bool see_thread(struct seen_thread **seen, uint32_t tid)
{
	struct seen_thread *thread;

	HASH_FIND(hh, *seen, &tid, sizeof(tid), thread);
	if (!thread) {
		thread = xnew(struct seen_thread);
		thread->tid = tid;
		HASH_ADD(hh, *seen, tid, sizeof(tid), thread);
	}
	return HASH_COUNT(*seen) <= EXTENT_MAX_THREADS;
}

static bool threads_fit(const struct recording *rec)
{
	struct seen_thread *seen = NULL;
	size_t starts = 0;
	bool fit = true;

	for (size_t i = 0; fit && i < rec->events.count; i++) {
		starts += rec->events.items[i].type == REC_THREAD_START;
		fit = starts <= EXTENT_MAX_THREADS && see_thread(&seen, rec->events.items[i].tid);
	}
	for (size_t i = 0; fit && i < rec->marks.count; i++)
		fit = see_thread(&seen, rec->marks.items[i].tid);
	hash_free(seen, free);
	return fit;
}

/* `costs` is by string. */
static uint64_t table_text_bytes(const struct recording *rec, const struct schema_record *type,
				 const uint32_t *costs)
{
	size_t count = schema_count(type, rec);
	uint64_t bytes = 0;

	for (size_t i = 0; i < type->field_count; i++) {
		const struct schema_field *field = &type->fields[i];

		if (field->kind != FIELD_ID || field->target != TAG_STRING)
			continue;
		for (size_t item = 0; item < count; item++)
			bytes += costs[schema_load(field, schema_item_at(type, rec, item))];
	}
	return bytes;
}

static uint64_t text_bytes(const struct recording *rec)
{
	auto_free uint32_t *costs = xcalloc(rec->strings.count, sizeof(*costs));
	const struct rec_module *modules = rec->modules.items;
	uint64_t bytes = 0;

	for (size_t i = 0; i < rec->strings.count; i++) {
		size_t length = strlen(rec->strings.items[i]);

		costs[i] = length > EXTENT_SHORT_TEXT_BYTES ? length - EXTENT_SHORT_TEXT_BYTES : 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(schema_records); i++)
		bytes += table_text_bytes(rec, &schema_records[i], costs);
	/* A frame without a name is called after its module. */
	array_for_each(frame, &rec->frames)
		bytes += frame->name ? 0 : costs[modules[frame->module].path];
	/* Each range is listed with its path. */
	array_for_each(access, &rec->accesses)
		if (access->kind == REC_ACCESS_CACHE)
			bytes += costs[rec->files.items[access->file].path];
	for (uint32_t id = rec->outcome.crash_stack; id; id = rec->stacks.items[id].parent) {
		const struct rec_frame *frame = &rec->frames.items[rec->stacks.items[id].frame];

		bytes += costs[frame->name ?: modules[frame->module].path];
	}
	return bytes;
}

int extent_check(const struct decoder *decoder)
{
	const struct recording *rec = decoder->rec;

	if (rec->warnings.count > REC_MAX_WARNINGS)
		return decoder_beyond(decoder, REC_MAX_WARNINGS, "warnings");
	if (!threads_fit(rec))
		return decoder_beyond(decoder, EXTENT_MAX_THREADS, "threads");
	if (text_bytes(rec) > EXTENT_MAX_TEXT_BYTES)
		return decoder_beyond(decoder, EXTENT_MAX_TEXT_BYTES, "bytes of text in use");
	return 0;
}
