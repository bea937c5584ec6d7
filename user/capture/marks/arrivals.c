#include "capture/marks/arrivals.h"

#include <fcntl.h>
#include <libgen.h>
#include <signal.h>
#include <sys/inotify.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

#define CHANGES (IN_CREATE | IN_MOVED_TO | IN_CLOSE_WRITE | IN_ATTRIB | IN_DELETE_SELF | IN_ONLYDIR)
#define MAX_LINKS 8
/* The kernel tells that a file was closed a moment before it stops counting as being written. */
#define CLOSING_NS (10 * NS_PER_MS)

struct arrivals arrivals_open(void)
{
	return (struct arrivals){ open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
				  inotify_init1(IN_NONBLOCK | IN_CLOEXEC) };
}

static void forget_paths(struct arrivals *arrivals)
{
	array_for_each(watched, &arrivals->paths)
		free(watched->path);
	array_free(&arrivals->paths);
}

void arrivals_close(struct arrivals *arrivals)
{
	cleanup_close(&arrivals->mounts_fd);
	cleanup_close(&arrivals->folders_fd);
	forget_paths(arrivals);
	arrivals->has_news = false;
}

/* Watches the nearest folder above `path`, and likewise for the target of a dangling link. */
static void watch_above(const struct arrivals *arrivals, const char *path, int links)
{
	auto_free char *copy = xstrdup(path);
	const char *above = dirname(copy);
	char target[PATH_MAX] = "";

	if (inotify_add_watch(arrivals->folders_fd, above, CHANGES) < 0 && !streq(above, "/") &&
	    !streq(above, ".")) {
		watch_above(arrivals, above, links);
		/* If it was made before its own folder was watched, no event tells of that. */
		inotify_add_watch(arrivals->folders_fd, above, CHANGES);
	}
	if (readlink(path, target, sizeof(target) - 1) > 0 && links < MAX_LINKS) {
		auto_free char *whole =
			target[0] == '/' ? xstrdup(target) : xasprintf("%s/%s", above, target);

		watch_above(arrivals, whole, links + 1);
	}
}

static struct stat look_at(const char *path)
{
	struct stat info;

	return stat(path, &info) == 0 && S_ISREG(info.st_mode) ? info : (struct stat){};
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return file_is_same(a, b) && a->st_size == b->st_size && a->st_mode == b->st_mode &&
	       a->st_mtim.tv_sec == b->st_mtim.tv_sec && a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

void arrivals_watch(struct arrivals *arrivals, const struct expected *expected)
{
	struct arrivals before = *arrivals;

	arrivals->paths = ARRIVALS_NONE.paths;
	array_for_each(path, &expected->paths)
		array_push(&arrivals->paths,
			   (struct watched_path){ xstrdup(*path), look_at(*path) });
	/* Each counts as it was before the guess, or one that has come since would go unnoticed. */
	array_for_each(path, &expected->missing) {
		struct watched_path missing = { xstrdup(*path), .is_missing = true };

		array_for_each(known, &before.paths)
			if (streq(known->path, *path))
				missing.info = known->info;
		array_push(&arrivals->paths, missing);
	}
	forget_paths(&before);
	if (expected->missing.count)
		arrivals_read(arrivals);
}

void arrivals_read(struct arrivals *arrivals)
{
	char events[4096];

	while (read(arrivals->folders_fd, events, sizeof(events)) > 0)
		;
	arrivals->has_news = true;
	arrivals->news_ns = now_ns();
}

/* The kernel gives no lease on a file that is open for writing. */
static bool is_being_written(const char *path)
{
	struct stat info;
	auto_close int fd = file_open_regular(path, &info);

	/* A writer that comes now breaks the lease, by default with a signal that would end us. */
	return fd >= 0 && fcntl(fd, F_SETSIG, SIGURG) == 0 && fcntl(fd, F_SETLEASE, F_RDLCK) < 0 &&
	       errno == EAGAIN;
}

bool arrivals_have_come(struct arrivals *arrivals)
{
	bool have_come = false;

	/* Without inotify, each tick of the caller has to do. */
	if (!arrivals->has_news && arrivals->folders_fd >= 0)
		return false;
	arrivals->has_news = false;
	array_for_each(watched, &arrivals->paths) {
		if (watched->is_missing)
			watch_above(arrivals, watched->path, 0);

		struct stat info = look_at(watched->path);

		if (is_same(&info, &watched->info))
			continue;
		if (is_being_written(watched->path)) {
			arrivals->has_news = true;
		} else {
			watched->info = info;
			have_come = true;
		}
	}
	return have_come;
}

bool arrivals_are_imminent(const struct arrivals *arrivals)
{
	return arrivals->has_news && now_ns() < arrivals->news_ns + CLOSING_NS;
}
