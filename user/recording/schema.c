#include "recording/schema.h"

#include <string.h>

/* A field's place in its list is its place in the file: new ones go at the end. */
/* clang-format off */

static const struct schema_field string_fields[] = {
	{ .name = "text", .kind = FIELD_TEXT, .size = sizeof(char *) },
};

static const struct schema_field module_fields[] = {
	STRING(rec_module, path),
	STRING(rec_module, build_id),
};

static const struct schema_field frame_fields[] = {
	NUMBER(rec_frame, address),
	NUMBER(rec_frame, function),
	ID(rec_frame, module, TAG_MODULE),
	STRING(rec_frame, name),
	UP_TO(rec_frame, flags, REC_FRAME_ALLOCATOR | REC_FRAME_TRUNCATED | REC_FRAME_DECOMPRESSION),
	UP_TO(rec_frame, kind, REC_FRAME_QML),
	STRING(rec_frame, source),
	NUMBER(rec_frame, line),
	UP_TO(rec_frame, cut, REC_CUTS - 1),
	UP_TO(rec_frame, role, REC_QML_ROLES - 1),
	STRING(rec_frame, callee),
};

static const struct schema_field stack_fields[] = {
	ID(rec_stack, parent, TAG_STACK),
	ID(rec_stack, frame, TAG_FRAME),
};

static const struct schema_field argument_fields[] = {
	{ .name = "string", .kind = FIELD_ID, .size = sizeof(uint32_t), .target = TAG_STRING },
};

static const struct schema_field process_fields[] = {
	NUMBER(rec_process, pid),
	NUMBER(rec_process, local_pid),
	ID(rec_process, parent, TAG_PROCESS),
};

static const struct schema_field process_memory_fields[] = {
	ID(rec_process_memory, process, TAG_PROCESS),
	COUNTER(rec_process_memory, rss_kb),
	COUNTER(rec_process_memory, pss_kb),
};

static const struct schema_field setting_fields[] = {
	STRING(rec_setting, key),
	STRING(rec_setting, value),
};

static const struct schema_field exec_fields[] = {
	NUMBER(rec_exec, start_ns),
	ID(rec_exec, process, TAG_PROCESS),
	ID(rec_exec, previous, TAG_EXEC),
	BOOLEAN(rec_exec, forked),
	STRING(rec_exec, exe),
	NUMBER(rec_exec, argv),
	NUMBER(rec_exec, argc),
	BOOLEAN(rec_exec, was_running),
};

static const struct schema_field setup_fields[] = {
	NUMBER(rec_setup, unix_time_s),
	NUMBER(rec_setup, sample_period_ns),
	STRING(rec_setup, tool_version),
	STRING(rec_setup, kernel),
	STRING(rec_setup, machine),
	STRING(rec_setup, name),
	UP_TO(rec_setup, until, REC_UNTIL_EXIT),
	STRING(rec_setup, until_symbol),
	BOOLEAN(rec_setup, launched),
	BOOLEAN(rec_setup, perturbed),
	BOOLEAN(rec_setup, has_block_events),
	STRING(rec_setup, prefetch.list),
	NUMBER(rec_setup, prefetch.start_ns),
	NUMBER(rec_setup, prefetch.end_ns),
	NUMBER(rec_setup, prefetch.files),
	NUMBER(rec_setup, prefetch.skipped_files),
	NUMBER(rec_setup, prefetch.bytes),
	BOOLEAN(rec_setup, has_accesses),
	BOOLEAN(rec_setup, without_misses),
	BOOLEAN(rec_setup, has_stops),
	BOOLEAN(rec_setup, repeats_stacks),
	NUMBER(rec_setup, system_ns),
	NUMBER(rec_setup, running_pid),
	BOOLEAN(rec_setup, cpu_only),
	BOOLEAN(rec_setup, without_decompression),
};

static const struct schema_field event_fields[] = {
	UP_TO(rec_event, type, REC_EVENT_TYPES - 1),
	FIELD(rec_event, time_ns, .kind = FIELD_TIME_DELTA),
	NUMBER(rec_event, tid),
	NUMBER(rec_event, detail),
	NUMBER(rec_event, other),
	NUMBER(rec_event, value),
	ID(rec_event, stack, TAG_STACK),
	STRING(rec_event, name),
};

static const struct schema_field file_fields[] = {
	STRING(rec_file, path),
	UP_TO(rec_file, type, REC_FILE_GONE),
};

/* Its time is no difference: a reader that skips this record would lose count of the events' own. */
static const struct schema_field access_fields[] = {
	UP_TO(rec_access, kind, REC_ACCESS_REQUEST),
	NUMBER(rec_access, time_ns),
	NUMBER(rec_access, tid),
	ID(rec_access, file, TAG_FILE),
	UP_TO(rec_access, part, REC_PART_LOOKUP),
	NUMBER(rec_access, value),
	NUMBER(rec_access, offset),
};

static const struct schema_field mark_fields[] = {
	UP_TO(rec_mark, kind, REC_MARK_KINDS - 1),
	NUMBER(rec_mark, time_ns),
	ID(rec_mark, exec, TAG_EXEC),
	NUMBER(rec_mark, tid),
	COUNTER(rec_mark, minor_faults),
	COUNTER(rec_mark, major_faults),
	COUNTER(rec_mark, rss.anon_kb),
	COUNTER(rec_mark, rss.brk_kb),
	COUNTER(rec_mark, rss.stack_kb),
	COUNTER(rec_mark, rss.file_kb),
	COUNTER(rec_mark, rss.shmem_kb),
	COUNTER(rec_mark, rss.peak_kb),
	STRING(rec_mark, name),
	STRING(rec_mark, title),
	NUMBER(rec_mark, width),
	NUMBER(rec_mark, height),
	BOOLEAN(rec_mark, is_splash),
};

static const struct schema_field alloc_sample_fields[] = {
	NUMBER(rec_alloc_sample, calls),
	NUMBER(rec_alloc_sample, bytes),
	ID(rec_alloc_sample, stack, TAG_STACK),
	STRING(rec_alloc_sample, thread_name),
};

static const struct schema_field warning_fields[] = {
	STRING(rec_warning, code),
	STRING(rec_warning, message),
};

static const struct schema_field allocs_fields[] = {
	BOOLEAN(rec_allocs, present),
	BOOLEAN(rec_allocs, complete),
	BOOLEAN(rec_allocs, second_start),
	COUNTER(rec_allocs, calls),
	COUNTER(rec_allocs, frees),
	COUNTER(rec_allocs, bytes),
	LIST(rec_allocs, class_calls),
	LIST(rec_allocs, class_bytes),
	COUNTER(rec_allocs, probe_hits),
};

static const struct schema_field outcome_fields[] = {
	BOOLEAN(rec_outcome, present),
	UP_TO(rec_outcome, reason, REC_END_SETTLED),
	ID(rec_outcome, exec, TAG_EXEC),
	NUMBER(rec_outcome, status),
	NUMBER(rec_outcome, launch_ns),
	NUMBER(rec_outcome, end_ns),
	NUMBER(rec_outcome, end_tid),
	ID(rec_outcome, crash_stack, TAG_STACK),
	STRING(rec_outcome, allocator_name),
	STRING(rec_outcome, allocator_path),
	LIST(rec_outcome, lost),
	NUMBER(rec_outcome, events_end_ns),
	NUMBER(rec_outcome, argv),
	NUMBER(rec_outcome, argc),
	BOOLEAN(rec_outcome, has_images),
	BOOLEAN(rec_outcome, boot.present),
	NUMBER(rec_outcome, boot.suspended_at_launch_ns),
	NUMBER(rec_outcome, boot.suspended_at_end_ns),
	NUMBER(rec_outcome, boot.held_ns),
	NUMBER(rec_outcome, settled_ns),
	NUMBER(rec_outcome, content_ns),
	BOOLEAN(rec_outcome, animates),
	NUMBER(rec_outcome, cpu_at_main_ns),
	NUMBER(rec_outcome, cpu_at_end_ns),
};

static const struct schema_field memory_point_fields[] = {
	NUMBER(rec_memory_point, time_ns),
	COUNTER(rec_memory_point, rss.anon_kb),
	COUNTER(rec_memory_point, rss.brk_kb),
	COUNTER(rec_memory_point, rss.stack_kb),
	COUNTER(rec_memory_point, rss.file_kb),
	COUNTER(rec_memory_point, rss.shmem_kb),
	COUNTER(rec_memory_point, rss.peak_kb),
	COUNTER(rec_memory_point, pss_kb),
	COUNTER(rec_memory_point, swap_kb),
	COUNTER(rec_memory_point, huge_kb),
	COUNTER(rec_memory_point, live_bytes),
	COUNTER(rec_memory_point, live_blocks),
	COUNTER(rec_memory_point, heap_kb),
	COUNTER(rec_memory_point, taken_bytes),
	COUNTER(rec_memory_point, returned_bytes),
	COUNTER(rec_memory_point, live_margin_bytes),
	COUNTER(rec_memory_point, growth_margin_bytes),
};

static const struct schema_field mapping_use_fields[] = {
	NUMBER(rec_mapping_use, time_ns),
	STRING(rec_mapping_use, name),
	NUMBER(rec_mapping_use, count),
	COUNTER(rec_mapping_use, size_kb),
	COUNTER(rec_mapping_use, rss_kb),
	COUNTER(rec_mapping_use, pss_kb),
	COUNTER(rec_mapping_use, swap_kb),
	COUNTER(rec_mapping_use, huge_kb),
};

static const struct schema_field follow_fields[] = {
	BOOLEAN(rec_follow, present),
	BOOLEAN(rec_follow, second_start),
	BOOLEAN(rec_follow, attached),
	UP_TO(rec_follow, end, REC_FOLLOW_INTERRUPTED),
	NUMBER(rec_follow, asked_ns),
	NUMBER(rec_follow, origin_ns),
	NUMBER(rec_follow, mark_ns),
	NUMBER(rec_follow, read_ns),
	BOOLEAN(rec_follow, replaced),
	BOOLEAN(rec_follow, thinned),
};

static const struct schema_field tracking_fields[] = {
	BOOLEAN(rec_tracking, present),
	BOOLEAN(rec_tracking, complete),
	COUNTER(rec_tracking, startup_live_bytes),
	COUNTER(rec_tracking, live_bytes),
	COUNTER(rec_tracking, live_blocks),
	COUNTER(rec_tracking, peak_bytes),
	COUNTER(rec_tracking, allocations),
	COUNTER(rec_tracking, short_lived),
	COUNTER(rec_tracking, unknown_frees),
	COUNTER(rec_tracking, dropped_blocks),
	NUMBER(rec_tracking, sample_bytes),
	NUMBER(rec_tracking, margin_bytes),
};

static const struct schema_field live_sample_fields[] = {
	NUMBER(rec_live_sample, bytes),
	ID(rec_live_sample, stack, TAG_STACK),
	STRING(rec_live_sample, thread_name),
	NUMBER(rec_live_sample, late_bytes),
};

static const struct schema_field heap_fields[] = {
	BOOLEAN(rec_heap, present),
	BOOLEAN(rec_heap, no_stacks),
	BOOLEAN(rec_heap, lost_ranges),
	BOOLEAN(rec_heap, lost_advice),
	BOOLEAN(rec_heap, too_large),
	COUNTER(rec_heap, swapped_kb),
	COUNTER(rec_heap, lazy_free_kb),
	LIST(rec_heap, traffic.calls),
	LIST(rec_heap, traffic.taken_bytes),
	LIST(rec_heap, traffic.returned_bytes),
	LIST(rec_heap, traffic.other_calls),
	BOOLEAN(rec_heap, is_sampled),
	BOOLEAN(rec_heap, is_unplaced),
};

static const struct schema_field qml_cache_fields[] = {
	BOOLEAN(rec_qml_cache, present),
	STRING(rec_qml_cache, folder),
	STRING(rec_qml_cache, off_by),
	BOOLEAN(rec_qml_cache, consulted),
	BOOLEAN(rec_qml_cache, written),
	BOOLEAN(rec_qml_cache, unwritable),
};

static const struct schema_field qml_fields[] = {
	ID(rec_qml, exec, TAG_EXEC),
	UP_TO(rec_qml, status, REC_QML_STATUSES - 1),
	NUMBER(rec_qml, format),
	NUMBER(rec_qml, probe_hits),
	NUMBER(rec_qml, decode_ns),
};

static const struct schema_field competitor_fields[] = {
	NUMBER(rec_competitor, phase_start_ns),
	NUMBER(rec_competitor, phase_end_ns),
	BOOLEAN(rec_competitor, of_span),
	BOOLEAN(rec_competitor, is_measured),
	STRING(rec_competitor, name),
	NUMBER(rec_competitor, cpu_ns),
	NUMBER(rec_competitor, storage_ns),
	NUMBER(rec_competitor, read_bytes),
	NUMBER(rec_competitor, written_bytes),
};
/* clang-format on */

/* A mark or an outcome follows the events that lead to it, so no cut can leave it without them. */
const struct schema_record schema_records[] = {
	TABLE(TAG_STRING, strings, string_fields, true),
	TABLE(TAG_MODULE, modules, module_fields, true),
	TABLE(TAG_FRAME, frames, frame_fields, true),
	TABLE(TAG_ARGUMENT, arguments, argument_fields, false),
	TABLE(TAG_PROCESS, processes, process_fields, true),
	TABLE(TAG_EXEC, execs, exec_fields, true),
	TABLE(TAG_SETTING, settings, setting_fields, false),
	SINGLE(TAG_SETUP, setup, setup_fields),
	TABLE(TAG_FILE, files, file_fields, true),
	TABLE(TAG_STACK, stacks, stack_fields, true),
	TABLE(TAG_EVENT, events, event_fields, false),
	TABLE(TAG_ACCESS, accesses, access_fields, false),
	TABLE(TAG_MARK, marks, mark_fields, false),
	TABLE(TAG_PROCESS_MEMORY, process_memory, process_memory_fields, false),
	TABLE(TAG_ALLOC_SAMPLE, alloc_samples, alloc_sample_fields, false),
	SINGLE(TAG_FOLLOW, follow, follow_fields),
	TABLE(TAG_MEMORY_POINT, memory_points, memory_point_fields, false),
	TABLE(TAG_MAPPING_USE, mapping_uses, mapping_use_fields, false),
	TABLE(TAG_LIVE_SAMPLE, live_samples, live_sample_fields, false),
	SINGLE(TAG_TRACKING, tracking, tracking_fields),
	SINGLE(TAG_HEAP, heap, heap_fields),
	SINGLE(TAG_QML_CACHE, qml_cache, qml_cache_fields),
	TABLE(TAG_QML, qml, qml_fields, false),
	TABLE(TAG_COMPETITOR, competitors, competitor_fields, false),
	TABLE(TAG_WARNING, warnings, warning_fields, false),
	SINGLE(TAG_ALLOCS, allocs, allocs_fields),
	SINGLE(TAG_OUTCOME, outcome, outcome_fields),
};

const struct schema_record *schema_find(uint64_t tag)
{
	for (size_t i = 0; i < ARRAY_SIZE(schema_records); i++)
		if (schema_records[i].tag == tag)
			return &schema_records[i];
	return NULL;
}

/* Every ARRAY has this layout. It is copied in and out, because a cast would break aliasing. */
typedef ARRAY(char) any_table;

static any_table table_of(const struct schema_record *type, const struct recording *rec)
{
	any_table table;

	memcpy(&table, (const char *)rec + type->offset, sizeof(table));
	return table;
}

size_t schema_count(const struct schema_record *type, const struct recording *rec)
{
	return type->single ? 1 : table_of(type, rec).count;
}

const void *schema_item_at(const struct schema_record *type, const struct recording *rec,
			   size_t index)
{
	if (type->single)
		return (const char *)rec + type->offset;

	char *items = table_of(type, rec).items;

	return index ? items + index * type->item_size
		     : items; /* which is NULL in an empty table */
}

void schema_add(const struct schema_record *type, struct recording *rec,
		const union schema_item *item)
{
	if (type->single) {
		memcpy((char *)rec + type->offset, item, type->item_size);
		return;
	}

	any_table table = table_of(type, rec);

	table.items = array_grow(table.items, &table.capacity, table.count + 1, type->item_size);
	memcpy(table.items + table.count++ * type->item_size, item, type->item_size);
	memcpy((char *)rec + type->offset, &table, sizeof(table));
}

uint64_t schema_load(const struct schema_field *field, const void *item)
{
	const void *place = (const char *)item + field->offset;

	switch (field->size) {
	case sizeof(uint8_t):
		return *(const uint8_t *)place;
	case sizeof(uint16_t):
		return *(const uint16_t *)place;
	case sizeof(uint32_t):
		return *(const uint32_t *)place;
	default:
		return *(const uint64_t *)place;
	}
}

void schema_store(const struct schema_field *field, void *item, uint64_t value)
{
	void *place = (char *)item + field->offset;

	switch (field->size) {
	case sizeof(uint8_t):
		*(uint8_t *)place = value;
		break;
	case sizeof(uint16_t):
		*(uint16_t *)place = value;
		break;
	case sizeof(uint32_t):
		*(uint32_t *)place = value;
		break;
	default:
		*(uint64_t *)place = value;
	}
}
