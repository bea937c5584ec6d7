/* Files that the writer made: whole, cut off and corrupted. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <zlib.h>

#include "recording/fixture.h"

#define FLUSHES 3

static void assert_survives(const struct recording *rec, struct wire_buffer file)
{
	auto_drop(recording) struct recording *copy = fixture_read(file.items, file.count, NULL);

	assert_non_null(copy);
	assert_false(copy->incomplete);
	fixture_assert_equal(rec, copy);
	array_free(&file);
}

/* Writes in steps, noting the file's size after each. */
static struct wire_buffer write_in_steps(struct recording *rec, uint64_t seed, unsigned int size,
					 size_t ends[FLUSHES])
{
	auto_close int fd = fixture_empty_file();
	auto_drop(rec_writer) struct rec_writer *writer = rec_writer_new(fd);

	for (int i = 0; i < FLUSHES; i++) {
		fixture_grow(rec, &seed, size);
		assert_int_equal(rec_writer_flush(writer, rec), 0);
		ends[i] = lseek(fd, 0, SEEK_CUR);
		assert_int_equal(rec_writer_flush(writer, rec), 0);
		assert_int_equal(lseek(fd, 0, SEEK_CUR), ends[i]);
	}
	assert_int_equal(rec_writer_finish(writer, rec), 0);
	return fixture_contents(fd);
}

static void any_recording_survives(void **state)
{
	(void)state;
	for (unsigned int seed = 0; seed < 100; seed++) {
		auto_drop(recording) struct recording *rec = recording_new();
		size_t ends[FLUSHES];

		assert_survives(rec, write_in_steps(rec, seed, seed % 40, ends));
	}
}

static void a_flush_of_several_chunks_survives_and_can_be_cut(void **state)
{
	auto_drop(recording) struct recording *rec = recording_new();
	uint64_t seed = 1;

	(void)state;
	fixture_grow(rec, &seed, 15000);

	struct wire_buffer file = fixture_write(rec);
	auto_drop(recording) struct recording *cut = fixture_read(file.items, file.count - 1, NULL);

	assert_non_null(cut);
	assert_true(cut->incomplete);
	assert_false(cut->outcome.present);
	assert_true(cut->events.count > 0);
	fixture_assert_consistent(cut);
	assert_survives(rec, file);
}

static void a_recording_that_packs_like_a_bomb_survives(void **state)
{
	auto_drop(recording) struct recording *rec = recording_new();

	(void)state;
	array_reserve(&rec->events, 150000);
	memset(rec->events.items, 0, 150000 * sizeof(struct rec_event));
	for (; rec->events.count < 150000; rec->events.count++) {
		rec->events.items[rec->events.count].type = REC_SAMPLE;
		rec->events.items[rec->events.count].time_ns = rec->events.count * 1000;
	}
	assert_survives(rec, fixture_write(rec));
}

/* Asserts that `bytes` read as the first `flushes` steps of write_in_steps(). */
static void assert_cut_after(const uint8_t *bytes, size_t size, uint64_t seed, int flushes)
{
	auto_drop(recording) struct recording *cut = fixture_read(bytes, size, NULL);
	auto_drop(recording) struct recording *expected = recording_new();

	if (flushes == 0) {
		assert_null(cut);
		fixture_assert_logged(size ? "cut off" : "is empty");
		return;
	}
	for (int i = 0; i < flushes; i++)
		fixture_grow(expected, &seed, 2);
	assert_non_null(cut);
	assert_true(cut->incomplete);
	fixture_assert_equal(expected, cut);
}

static void a_cut_at_any_length_keeps_the_whole_chunks(void **state)
{
	auto_drop(recording) struct recording *rec = recording_new();
	size_t ends[FLUSHES];
	struct wire_buffer file = write_in_steps(rec, 7, 2, ends);
	int flushes = FLUSHES;

	(void)state;
	for (size_t size = file.count; size--;) {
		if (flushes && size < ends[flushes - 1])
			flushes--;
		assert_cut_after(file.items, size, 7, flushes);

		/* The same cut as a power failure leaves it. */
		file.items[size] = 0;
		if (size >= WIRE_FILE_HEADER_BYTES)
			assert_cut_after(file.items, file.count, 7, flushes);
	}
	array_free(&file);
}

static void any_flipped_bit_is_refused(void **state)
{
	auto_drop(recording) struct recording *rec = recording_new();
	size_t ends[FLUSHES];
	struct wire_buffer file = write_in_steps(rec, 8, 2, ends);
	uint64_t seed = 8;

	(void)state;
	for (size_t at = WIRE_FILE_HEADER_BYTES; at < file.count; at++) {
		uint8_t bit = 1U << fixture_random(&seed) % 8;

		file.items[at] ^= bit;
		assert_null(fixture_read(file.items, file.count, NULL));
		fixture_assert_logged("is damaged");
		file.items[at] ^= bit;
	}
	array_free(&file);
}

/* With checksums that match, so that the damage reaches the decoder. */
static void corrupt_records_are_refused_or_consistent(void **state)
{
	auto_drop(recording) struct recording *rec = recording_new();
	const size_t start = WIRE_FILE_HEADER_BYTES + WIRE_CHUNK_HEADER_BYTES;
	uint8_t raw[8192], changed[sizeof(raw)];
	uLongf size = sizeof(raw);
	uint64_t seed = 9;
	int opened = 0;

	(void)state;
	fixture_grow(rec, &seed, 6);

	struct wire_buffer file = fixture_write(rec);

	assert_int_equal(uncompress(raw, &size, file.items + start, file.count - start), Z_OK);
	for (int round = 0; round < 1500; round++) {
		memcpy(changed, raw, size);
		for (int i = 0; i <= round % 3; i++) {
			size_t at = fixture_random(&seed) % size;

			changed[at] = fixture_random(&seed);
		}
		file.count = WIRE_FILE_HEADER_BYTES;
		fixture_add_chunk(&file, changed, size, WIRE_CHUNK_LAST);

		auto_drop(recording) struct recording *read =
			fixture_read(file.items, file.count, NULL);

		if (read) {
			fixture_assert_consistent(read);
			opened++;
		}
	}
	assert_in_range(opened, 100, 1400);
	array_free(&file);
}

static void a_failed_writer_stays_failed(void **state)
{
	auto_drop(recording) struct recording *rec = recording_new();
	auto_close int fd = open("/dev/full", O_WRONLY | O_CLOEXEC);
	auto_close int roomy = fixture_empty_file();
	auto_drop(rec_writer) struct rec_writer *writer = rec_writer_new(fd);

	(void)state;
	assert_int_equal(rec_writer_flush(writer, rec), -ENOSPC);
	assert_int_equal(dup2(roomy, fd), fd);
	assert_int_equal(rec_writer_finish(writer, rec), -ENOSPC);
	assert_int_equal(lseek(roomy, 0, SEEK_END), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(any_recording_survives),
		cmocka_unit_test(a_flush_of_several_chunks_survives_and_can_be_cut),
		cmocka_unit_test(a_recording_that_packs_like_a_bomb_survives),
		cmocka_unit_test(a_cut_at_any_length_keeps_the_whole_chunks),
		cmocka_unit_test(any_flipped_bit_is_refused),
		cmocka_unit_test(corrupt_records_are_refused_or_consistent),
		cmocka_unit_test(a_failed_writer_stays_failed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
