#include "recording/format1.h"

/* clang-format off */
static const struct schema_field exec_fields[] = {
	NUMBER(format1_exec, now.start_ns),
	NUMBER(format1_exec, pid),
	NUMBER(format1_exec, local_pid),
	ID(format1_exec, now.previous, TAG_EXEC),
	BOOLEAN(format1_exec, now.forked),
	STRING(format1_exec, now.exe),
	NUMBER(format1_exec, now.argv),
	NUMBER(format1_exec, now.argc),
};

static const struct schema_field setup_fields[] = {
	NUMBER(format1_setup, now.unix_time_s),
	NUMBER(format1_setup, now.sample_period_ns),
	STRING(format1_setup, now.tool_version),
	STRING(format1_setup, now.kernel),
	STRING(format1_setup, now.machine),
	STRING(format1_setup, now.name),
	UP_TO(format1_setup, now.until, REC_UNTIL_EXIT),
	STRING(format1_setup, now.until_symbol),
	BOOLEAN(format1_setup, now.launched),
	UP_TO(format1_setup, cold, 2),
	BOOLEAN(format1_setup, fresh_caches),
	BOOLEAN(format1_setup, now.perturbed),
	BOOLEAN(format1_setup, now.has_block_events),
	STRING(format1_setup, now.prefetch.list),
	NUMBER(format1_setup, now.prefetch.start_ns),
	NUMBER(format1_setup, now.prefetch.end_ns),
	NUMBER(format1_setup, now.prefetch.files),
	NUMBER(format1_setup, now.prefetch.skipped_files),
	NUMBER(format1_setup, now.prefetch.bytes),
	BOOLEAN(format1_setup, now.has_accesses),
	BOOLEAN(format1_setup, now.without_misses),
};
/* clang-format on */

const struct schema_record *format1_find(uint64_t tag)
{
	static const struct schema_record exec = TABLE(TAG_EXEC, execs, exec_fields, true);
	static const struct schema_record setup = SINGLE(TAG_SETUP, setup, setup_fields);

	return tag == TAG_EXEC ? &exec : tag == TAG_SETUP ? &setup : schema_find(tag);
}

void format1_upgrade(struct recording *rec, enum schema_tag tag, union schema_item *item,
		     struct settings *settings)
{
	static const char *const colds[] = { NULL, "all", "files" };
	struct format1_exec *exec = &item->format1_exec;
	struct format1_setup *setup = &item->format1_setup;

	if (tag == TAG_EXEC)
		exec->now.process = recording_process(rec, &exec->now, exec->pid, exec->local_pid);
	if (tag == TAG_SETUP) {
		setup->now.without_decompression = 1;
		settings_set(settings, SETTING_COLD, colds[setup->cold]);
		settings_set(settings, SETTING_FRESH_CACHES, setup->fresh_caches ? "" : NULL);
	}
}
