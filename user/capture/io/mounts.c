#include "capture/io/mounts.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"

#define MINOR_BITS 20

/* The kernel writes a space, a tab, a new line and a backslash as \ooo. */
static char *unescape(const char *field)
{
	char *text = xstrdup(streq(field, "/") ? "" : field), *to = text;

	for (const char *from = text; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7));
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return text;
}

static void add_mount(struct mounts *mounts, char *line)
{
	char *fields[5], *minor;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!(fields[i] = strsep(&line, " ")))
			return;

	uint32_t device = strtoul(fields[2], &minor, 10) << MINOR_BITS;

	if (*minor == ':')
		array_push(&mounts->points,
			   (struct mount_point){ device | strtoul(minor + 1, NULL, 10),
						 unescape(fields[3]), unescape(fields[4]) });
}

static void read_mounts(struct mounts *mounts)
{
	FILE *list = fopen("/proc/self/mountinfo", "re");
	auto_free char *line = NULL;
	size_t room = 0;

	mounts->read = true;
	if (!list)
		return;
	while (getline(&line, &room, list) > 0)
		add_mount(mounts, line);
	fclose(list);
}

static bool has_inode(const char *path, uint64_t inode)
{
	struct stat status;

	return lstat(path, &status) == 0 && status.st_ino == inode;
}

char *mounts_locate(struct mounts *mounts, uint32_t device, uint64_t inode, const char *inner,
		    bool *reachable)
{
	auto_free char *first = NULL;

	if (!mounts->read)
		read_mounts(mounts);
	*reachable = true;
	array_for_each(point, &mounts->points) {
		if (point->device != device || !starts_with(inner, point->root))
			continue;

		const char *rest = inner + strlen(point->root);

		if (*rest && *rest != '/')
			continue;

		auto_free char *path =
			xasprintf("%s%s", point->place, *rest || *point->place ? rest : "/");

		/* Another mount may hide this one. */
		if (has_inode(path, inode))
			return take_ptr(path);
		if (!first)
			first = take_ptr(path);
	}
	if (first)
		return take_ptr(first);
	/* In a container or a chroot, the root is some directory of a file system that is unlisted.
	 */
	for (const char *tail = inner; tail && *tail; tail = strchr(tail + 1, '/'))
		if (has_inode(tail, inode))
			return xstrdup(tail);
	*reachable = false;
	return xasprintf("[device %u:%u]%s", device >> MINOR_BITS,
			 device & ((1U << MINOR_BITS) - 1), inner);
}

void mounts_clear(struct mounts *mounts)
{
	array_for_each(point, &mounts->points) {
		free(point->root);
		free(point->place);
	}
	array_free(&mounts->points);
}
