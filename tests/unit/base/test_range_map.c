#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/range_map.h"

#define SPACE 48
#define KINDS 3

static void a_hole_splits_a_range_and_filling_it_joins_them(void **state)
{
	struct range_map map = {};

	(void)state;
	range_map_set(&map, 100, 200, 1);
	range_map_set(&map, 120, 130, 0);
	assert_int_equal(map.ranges.count, 2);
	assert_int_equal(range_map_bytes(&map, 110, 140, 1), 20);
	range_map_set(&map, 120, 130, 2);
	assert_int_equal(map.ranges.count, 3);
	range_map_change(&map, 0, UINT64_MAX, 2, 1);
	assert_int_equal(map.ranges.count, 1);
	assert_int_equal(range_map_bytes(&map, 0, UINT64_MAX, 1), 100);
	range_map_clear(&map);
}

static void the_ends_of_the_address_space_are_ordinary(void **state)
{
	struct range_map map = {};

	(void)state;
	range_map_set(&map, 0, UINT64_MAX, 1);
	range_map_set(&map, 1, UINT64_MAX - 1, 0);
	assert_int_equal(range_map_bytes(&map, 0, UINT64_MAX, 1), 2);
	range_map_clear(&map);
}

static void assert_canonical(const struct range_map *map)
{
	array_for_each(range, &map->ranges) {
		assert_true(range->kind && range->start < range->end);
		if (range > map->ranges.items)
			assert_true(
				range[-1].end < range->start ||
				(range[-1].end == range->start && range[-1].kind != range->kind));
	}
}

static void it_agrees_with_a_kind_for_each_byte(void **state)
{
	struct range_map map = {};
	unsigned int model[SPACE] = {}, seed = 7;

	(void)state;
	for (int round = 0; round < 20000; round++) {
		/* Empty and backward stretches too. */
		uint64_t start = rand_r(&seed) % SPACE, end = rand_r(&seed) % (SPACE + 1);
		unsigned int kind = rand_r(&seed) % (KINDS + 1), from = rand_r(&seed) % KINDS + 1;
		int changes = kind && rand_r(&seed) % 3 == 0;
		uint64_t expected = 0;

		if (rand_r(&seed) % 4)
			end = MIN(end, start + 5);
		for (uint64_t at = start; at < end; at++) {
			expected += model[at] == from;
			model[at] = !changes || model[at] == from ? kind : model[at];
		}
		assert_int_equal(range_map_bytes(&map, start, end, from), expected);
		if (changes)
			range_map_change(&map, start, end, from, kind);
		else
			range_map_set(&map, start, end, kind);
		assert_canonical(&map);
		for (uint64_t at = 0; at < SPACE; at++)
			assert_int_equal(range_map_bytes(&map, at, at + 1, from),
					 model[at] == from);
	}
	range_map_clear(&map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_hole_splits_a_range_and_filling_it_joins_them),
		cmocka_unit_test(the_ends_of_the_address_space_are_ordinary),
		cmocka_unit_test(it_agrees_with_a_kind_for_each_byte),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
