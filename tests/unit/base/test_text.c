#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/array.h"
#include "base/cleanup.h"
#include "base/duration.h"
#include "base/strv.h"
#include "base/text.h"

static void durations_have_a_unit(void **state)
{
	static const struct {
		const char *text;
		uint64_t ns;
	} good[] = {
		{ "500ms", 500 * NS_PER_MS },
		{ " 1.5 S\n", 1500 * NS_PER_MS },
		{ "10m", 600 * NS_PER_S },
		{ "2h", 7200 * NS_PER_S },
		{ ".5us", 500 },
	};
	static const char *const bad[] = { "",	   "5",	   "ms",   "0s",     "-1s",   "1e3s",
					   "0x1s", "infs", "1s 2", "1.2.3s", "9000h", "3 weeks" };
	uint64_t ns;

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(good); i++) {
		assert_int_equal(duration_parse(good[i].text, &ns), 0);
		assert_int_equal(ns, good[i].ns);
	}
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++) {
		ns = 7;
		assert_int_equal(duration_parse(bad[i], &ns), -EINVAL);
		assert_int_equal(ns, 7);
	}
}

static void assert_becomes(char *(*convert)(const char *), const char *text, const char *expected)
{
	auto_free char *result = convert(text);

	assert_string_equal(result, expected);
}

static void only_invalid_utf8_is_escaped(void **state)
{
	(void)state;
	assert_becomes(text_utf8, "größe\n€😀", "größe\n€😀");
	assert_becomes(text_utf8, "a\xff", "a\\xff");
	assert_becomes(text_utf8, "\xe2\x82", "\\xe2\\x82");
	assert_becomes(text_utf8, "\xc0\xaf", "\\xc0\\xaf");
	assert_becomes(text_utf8, "\xed\xa0\x80", "\\xed\\xa0\\x80");
	assert_becomes(text_utf8, "\xf4\x90\x80\x80", "\\xf4\\x90\\x80\\x80");
}

static void printable_text_cannot_steer_a_terminal(void **state)
{
	(void)state;
	assert_becomes(text_printable, "größe\033[2J\n", "größe\\x1b[2J\\x0a");
	assert_becomes(text_printable, "\xc2\x9b", "\\xc2\\x9b");
	assert_becomes(text_printable, "\xe2\x80\xae!\xe2\x80\xac",
		       "\\xe2\\x80\\xae!\\xe2\\x80\\xac");
}

static void shell_words_are_quoted_where_needed(void **state)
{
	(void)state;
	assert_becomes(text_shell_word, "/usr/bin/app-1.0", "/usr/bin/app-1.0");
	assert_becomes(text_shell_word, "", "''");
	assert_becomes(text_shell_word, "$HOME x", "'$HOME x'");
	assert_becomes(text_shell_word, "''", "''\\'''\\'''");
}

static void a_string_list_ends_in_null(void **state)
{
	auto_strv struct strv list = { 0 };

	(void)state;
	assert_false(strv_has(&list, "a"));
	strv_split(&list, ":a b::c ", ": ");
	strv_add_new(&list, "b");
	strv_add(&list, "b");
	assert_int_equal(list.count, 4);
	assert_string_equal(list.items[2], "c");
	assert_string_equal(list.items[3], "b");
	assert_null(list.items[4]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_have_a_unit),
		cmocka_unit_test(only_invalid_utf8_is_escaped),
		cmocka_unit_test(printable_text_cannot_steer_a_terminal),
		cmocka_unit_test(shell_words_are_quoted_where_needed),
		cmocka_unit_test(a_string_list_ends_in_null),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
