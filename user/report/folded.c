#include "report/folded.h"

#include <inttypes.h>

#include "base/alloc.h"
#include "base/text.h"
#include "report/names.h"
#include "report/output.h"

static const struct {
	const char *name;
	bool is_time;
	bool from_path;
} kinds[FLAME_KINDS] = {
	[FLAME_WALL] = { "wall", .is_time = true, .from_path = true },
	[FLAME_CPU] = { "cpu", .is_time = true },
	[FLAME_IO] = { "io", .is_time = true, .from_path = true },
	[FLAME_ALLOC] = { "alloc", .is_time = true, .from_path = true },
	[FLAME_ALLOC_CALLS] = { "alloc-calls" },
	[FLAME_ALLOC_BYTES] = { "alloc-bytes" },
	[FLAME_RSS] = { "rss" },
};

struct folder {
	const struct result *result;
	enum flame_kind kind;
	char **labels; /* by frame, made on first use */
	struct folded_lines lines;
};

const char *folded_kind_name(enum flame_kind kind)
{
	return kinds[kind].name;
}

int folded_kind_parse(const char *name)
{
	for (int kind = 0; kind < FLAME_KINDS; kind++)
		if (streq(name, kinds[kind].name))
			return kind;
	return -EINVAL;
}

bool folded_available(const struct result *result, enum flame_kind kind)
{
	return result->flames[kind].measured;
}

static char *escape(const char *name)
{
	auto_free char *printable = text_printable(name);
	size_t semicolons = 0;

	for (const char *in = printable; *in; in++)
		semicolons += *in == ';';

	char *escaped = xcalloc(strlen(printable) + 3 * semicolons + 1, 1);
	char *out = escaped;

	for (const char *in = printable; *in; in++) {
		if (*in == ';')
			out = stpcpy(out, "\\x3b");
		else
			*out++ = *in;
	}
	return escaped;
}

static const char *label_of(const struct folder *folder, uint32_t frame)
{
	if (!folder->labels[frame]) {
		auto_free char *label = frame_label(&folder->result->frames.items[frame]);

		folder->labels[frame] = escape(label);
	}
	return folder->labels[frame];
}

static char *spell_out(const struct folder *folder, const struct flame_entry *entry)
{
	const struct result_stack *stacks = folder->result->stacks.items;
	auto_free char *root = escape(entry->thread_name ?: "[unnamed thread]");
	auto_free char *leaf = folder->kind == FLAME_WALL
				       ? xasprintf(";[%s]", bucket_name(entry->bucket))
				       : xstrdup("");
	size_t length = strlen(root);

	for (uint32_t id = entry->stack; id; id = stacks[id].parent)
		length += 1 + strlen(label_of(folder, stacks[id].frame));

	char *text = xcalloc(length + strlen(leaf) + 1, 1);

	stpcpy(text, root);
	stpcpy(text + length, leaf);
	for (uint32_t id = entry->stack; id; id = stacks[id].parent) {
		const char *label = label_of(folder, stacks[id].frame);
		size_t size = strlen(label);

		length -= size + 1;
		text[length] = ';';
		/* NOLINTNEXTLINE(bugprone-not-null-terminated-result): it fills a hole */
		memcpy(text + length + 1, label, size);
	}
	return text;
}

static int compare_entries(const void *left, const void *right)
{
	const struct flame_entry *a = &((const struct folded_line *)left)->entry;
	const struct flame_entry *b = &((const struct folded_line *)right)->entry;

	if (a->stack != b->stack)
		return ORDER(a->stack, b->stack);
	if (a->bucket != b->bucket)
		return ORDER(a->bucket, b->bucket);
	return strcmp(a->thread_name ?: "", b->thread_name ?: "");
}

static int compare_texts(const void *left, const void *right)
{
	return strcmp(((const struct folded_line *)left)->text,
		      ((const struct folded_line *)right)->text);
}

static void sort_and_merge(struct folder *folder, int (*compare)(const void *, const void *))
{
	struct folded_line *lines = folder->lines.items;
	size_t kept = 0;

	array_sort(&folder->lines, compare);
	array_for_each(line, &folder->lines) {
		if (kept && compare(&lines[kept - 1], line) == 0) {
			lines[kept - 1].entry.weight =
				add_capped(lines[kept - 1].entry.weight, line->entry.weight);
			free(line->text);
		} else {
			lines[kept++] = *line;
		}
	}
	folder->lines.count = kept;
}

/* Each line's remainder is carried to the next of its bucket, so the sums equal the budget's. */
static void round_weights(struct folder *folder)
{
	uint64_t sums_ns[BUCKETS] = { 0 };

	if (kinds[folder->kind].from_path)
		for (enum bucket bucket = 0; bucket < BUCKETS; bucket++)
			sums_ns[bucket] = phase_ns_before(&folder->result->startup, bucket);
	array_for_each(line, &folder->lines) {
		uint64_t *sum_ns = &sums_ns[line->entry.bucket];
		uint64_t before_us = round_to_us(*sum_ns);

		*sum_ns = add_capped(*sum_ns, line->entry.weight);
		line->entry.weight = round_to_us(*sum_ns) - before_us;
	}
}

struct folded_lines folded_lines_make(const struct result *result, enum flame_kind kind)
{
	auto_free char **labels = xcalloc(result->frames.count, sizeof(*labels));
	struct folder folder = { .result = result, .kind = kind, .labels = labels };

	array_for_each(entry, &result->flames[kind].entries)
		array_push(&folder.lines, (struct folded_line){ .entry = *entry });
	sort_and_merge(&folder, compare_entries);
	array_for_each(line, &folder.lines)
		line->text = spell_out(&folder, &line->entry);
	/* Different addresses in one function read the same. */
	sort_and_merge(&folder, compare_texts);
	if (kinds[kind].is_time)
		round_weights(&folder);

	for (size_t i = 0; i < result->frames.count; i++)
		free(labels[i]);
	return folder.lines;
}

void folded_lines_clear(struct folded_lines *lines)
{
	array_for_each(line, lines)
		free(line->text);
	array_free(lines);
}

int report_folded(FILE *out, const struct result *result, enum flame_kind kind)
{
	struct folded_lines lines = folded_lines_make(result, kind);

	array_for_each(line, &lines)
		if (line->entry.weight)
			fprintf(out, "%s %" PRIu64 "\n", line->text, line->entry.weight);
	folded_lines_clear(&lines);
	return output_finish(out);
}
