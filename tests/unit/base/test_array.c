#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/array.h"

#define LONGEST 20

static bool is_before(size_t index, size_t first, size_t end, size_t boundary)
{
	assert_true(first <= index && index < end);
	return index < boundary;
}

static void bisect_finds_every_boundary_and_stays_inside(void **state)
{
	(void)state;
	for (size_t end = 0; end <= LONGEST; end++)
		for (size_t first = 0; first <= end; first++)
			for (size_t boundary = first; boundary <= end; boundary++) {
				size_t found =
					bisect(i, first, end, is_before(i, first, end, boundary));

				assert_int_equal(found, boundary);
			}
}

static void bisect_yields_the_start_of_a_backward_stretch(void **state)
{
	(void)state;
	assert_int_equal(bisect(i, 1, 0, is_before(i, 1, 0, 0)), 1);
}

static void bisect_does_not_overflow(void **state)
{
	(void)state;
	assert_int_equal(bisect(i, 0, SIZE_MAX, i < SIZE_MAX - 1), SIZE_MAX - 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(bisect_finds_every_boundary_and_stays_inside),
		cmocka_unit_test(bisect_yields_the_start_of_a_backward_stretch),
		cmocka_unit_test(bisect_does_not_overflow),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
