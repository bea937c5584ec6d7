#include "base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/array.h"
#include "base/cleanup.h"
#include "base/duration.h"
#include "base/log.h"

int file_read(int dir_fd, const char *path, size_t limit, char **data, size_t *size)
{
	auto_close int fd = openat(dir_fd, path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	auto_free char *buffer = NULL;
	size_t capacity = 0, used = 0;

	if (fd < 0)
		return negative_errno();
	for (;;) {
		buffer = array_grow(buffer, &capacity, used + 4096, 1);

		ssize_t got = TEMP_FAILURE_RETRY(read(fd, buffer + used, capacity - used - 1));

		if (got < 0)
			return negative_errno();
		if (got == 0)
			break;
		used += got;
		if (used > limit)
			return -EFBIG;
	}
	buffer[used] = '\0';
	*data = take_ptr(buffer);
	if (size)
		*size = used;
	return 0;
}

int file_write_all(int fd, const void *data, size_t size)
{
	for (const char *next = data; size > 0;) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, next, size));

		if (done <= 0)
			return negative_errno();
		next += done;
		size -= done;
	}
	return 0;
}

int file_create(int dir_fd, const char *name)
{
	int fd = openat(dir_fd, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	struct stat dir;

	if (fd < 0)
		return negative_errno();
	/* FAT and root-squashed NFS refuse; the file is as good without. */
	if (geteuid() == 0 && fstat(dir_fd, &dir) == 0 && fchown(fd, dir.st_uid, dir.st_gid) < 0)
		log_debug("%s keeps its owner: %m", name);
	return fd;
}

static int fill(int fd, int (*produce)(FILE *out, const void *context), const void *context)
{
	FILE *out = fdopen(fd, "w");

	if (!out)
		out_of_memory();

	int r = produce(out, context);

	if (r >= 0 && (fflush(out) != 0 || ferror(out)))
		r = negative_errno();
	if (fclose(out) != 0 && r >= 0)
		r = negative_errno();
	return r;
}

int file_replace(int dir_fd, const char *name, int (*produce)(FILE *out, const void *context),
		 const void *context)
{
	auto_free char *draft = xasprintf(".%s.%d.%" PRIx64, name, getpid(), now_ns());
	int fd = file_create(dir_fd, draft);

	if (fd < 0)
		return fd;

	int r = fill(fd, produce, context);

	if (r >= 0 && renameat(dir_fd, draft, dir_fd, name) < 0)
		r = negative_errno();
	if (r < 0)
		unlinkat(dir_fd, draft, 0);
	return MIN(r, 0);
}
