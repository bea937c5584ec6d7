/* make_seeds recording|options FOLDER: writes a fuzzer's first inputs. */
#include <zlib.h>

#include "analysis/story.h"
#include "base/alloc.h"
#include "base/text.h"
#include "cli/option_table.h"
#include "fuzz.h"
#include "recording/fixture.h"

#define STORIES 24

static FILE *new_seed(const char *folder)
{
	static unsigned int serial;
	auto_free char *path = xasprintf("%s/made-%u", folder, serial++);
	FILE *out = fopen(path, "we");

	require(out);
	return out;
}

/* The records of all chunks, after a byte of flags: see fuzz_recording.c. */
static void write_bare(FILE *out, const struct wire_buffer *file)
{
	auto_free uint8_t *raw = xcalloc(WIRE_MAX_RAW_BYTES, 1);
	struct wire_chunk chunk;

	fputc(WIRE_CHUNK_LAST, out);
	for (size_t at = WIRE_FILE_HEADER_BYTES; at < file->count; at += chunk.stored_bytes) {
		uLongf size = WIRE_MAX_RAW_BYTES;

		require(wire_chunk_decode(file->items + at, &chunk));
		at += WIRE_CHUNK_HEADER_BYTES;
		require(uncompress(raw, &size, file->items + at, chunk.stored_bytes) == Z_OK);
		require(fwrite(raw, 1, size, out) == size);
	}
}

static void seed_recordings(const char *folder)
{
	for (unsigned int seed = 0; seed < STORIES; seed++) {
		auto_drop(recording) struct recording *rec = story_random(seed);
		auto_fclose FILE *out = new_seed(folder);
		uint64_t state = seed + 1;

		if (seed % 4 == 3)
			fixture_grow(rec, &state, 4);

		struct wire_buffer file = fixture_write(rec);

		if (seed < 2)
			require(fwrite(file.items, 1, file.count, out) == file.count);
		else
			write_bare(out, &file);
		array_free(&file);
	}
}

/* Each option with a verb that takes it, and with the values in turn. */
static void seed_options(const char *folder)
{
	static const char *const values[] = {
		"1.5 s", "lib.so:ns::run", "5%",  "A=b",
		"20",	 "glibc,jemalloc", "2MB", "a 'b c' \"d\\\"\""
	};
	size_t serial = 0;

	for (const struct option_row *row = option_table; row->name; row++) {
		auto_fclose FILE *out = new_seed(folder);
		bool starts = row->verbs & (VERB_RECORD | VERB_COMPARE);

		if (row->verbs & VERB_COMPARE)
			fprintf(out, "compare%c", 0);
		else if (!starts)
			fprintf(out, "diff%cold%c", 0, 0);
		fputs(row->name, out);
		if (row->value)
			fprintf(out, "=%s", values[serial++ % ARRAY_SIZE(values)]);
		fprintf(out, "%c--%capp", 0, 0);
	}
}

int main(int argc, char **argv)
{
	require(argc == 3);
	if (streq(argv[1], "recording"))
		seed_recordings(argv[2]);
	else
		seed_options(argv[2]);
	return 0;
}
