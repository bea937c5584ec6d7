#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"

struct folder {
	char path[32];
	int fd;
};

static int make_folder(void **state)
{
	struct folder *folder = xnew(struct folder);

	*folder = (struct folder){ .path = "/tmp/mtrace-test-XXXXXX" };
	*state = folder;
	folder->fd = mkdtemp(folder->path) ? open(folder->path, O_RDONLY | O_CLOEXEC) : -1;
	return folder->fd < 0 ? -1 : 0;
}

/* Fails if a draft was left behind. */
static int remove_folder(void **state)
{
	auto_free struct folder *folder = *state;

	unlinkat(folder->fd, "file", 0);
	unlinkat(folder->fd, "link", 0);
	close(folder->fd);
	return rmdir(folder->path);
}

static int put_text(FILE *out, const void *text)
{
	return fputs(text, out) < 0 ? -EIO : 0;
}

static int fail_halfway(FILE *out, const void *text)
{
	return put_text(out, text) ?: -EDOM;
}

static void assert_holds(int dir_fd, const char *name, const char *expected)
{
	auto_free char *text = NULL;

	assert_int_equal(file_read(dir_fd, name, 100, &text, NULL), 0);
	assert_string_equal(text, expected);
}

static void a_symlink_is_not_followed(void **state)
{
	int dir_fd = ((struct folder *)*state)->fd;

	assert_int_equal(file_replace(dir_fd, "file", put_text, "precious"), 0);
	assert_int_equal(symlinkat("file", dir_fd, "link"), 0);
	assert_int_equal(file_create(dir_fd, "link"), -EEXIST);
	assert_int_equal(file_replace(dir_fd, "link", put_text, "new"), 0);
	assert_holds(dir_fd, "link", "new");
	assert_holds(dir_fd, "file", "precious");
}

static void a_failed_replacement_keeps_the_old_file(void **state)
{
	int dir_fd = ((struct folder *)*state)->fd;

	assert_int_equal(file_replace(dir_fd, "file", put_text, "old"), 0);
	assert_int_equal(file_replace(dir_fd, "file", fail_halfway, "new"), -EDOM);
	assert_holds(dir_fd, "file", "old");
}

static void reading_stops_at_its_limit(void **state)
{
	int dir_fd = ((struct folder *)*state)->fd;
	auto_free char *text = NULL;
	size_t size;

	assert_int_equal(file_read(dir_fd, "file", 4, &text, &size), -ENOENT);
	assert_int_equal(file_replace(dir_fd, "file", put_text, "four"), 0);
	assert_int_equal(file_read(dir_fd, "file", 3, &text, &size), -EFBIG);
	assert_int_equal(file_read(dir_fd, "file", 4, &text, &size), 0);
	assert_int_equal(size, 4);
}

#define test_in_folder(test) cmocka_unit_test_setup_teardown(test, make_folder, remove_folder)

int main(void)
{
	const struct CMUnitTest tests[] = {
		test_in_folder(a_symlink_is_not_followed),
		test_in_folder(a_failed_replacement_keeps_the_old_file),
		test_in_folder(reading_stops_at_its_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
