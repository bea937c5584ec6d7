#include "symbolize/paths.h"

#include <limits.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/log.h"
#include "base/text.h"

#define MAX_LINKS 40
#define MAX_ID_DIGITS 128

bool path_is_plain(const char *path)
{
	return path[0] == '/' && strlen(path) < PATH_MAX && !strstr(path, "/../") &&
	       !streq(path_name(path), "..");
}

bool build_id_is_plain(const char *build_id)
{
	size_t digits = strspn(build_id, "0123456789abcdef");

	return !build_id[digits] && digits % 2 == 0 && digits >= 4 && digits <= MAX_ID_DIGITS;
}

char *path_in_root(const char *root, const char *path)
{
	size_t root_length = streq(root, "/") ? 0 : strlen(root);
	auto_free char *done = xstrndup(root, root_length);
	auto_free char *pending = xstrdup(path);
	unsigned int links = 0;

	for (const char *rest = pending; *(rest += strspn(rest, "/"));) {
		auto_free char *part = xstrndup(rest, strcspn(rest, "/"));
		char target[PATH_MAX];

		rest += strlen(part);
		if (streq(part, "."))
			continue;
		if (streq(part, "..")) {
			*(strrchr(done + root_length, '/') ?: done + root_length) = '\0';
			continue;
		}

		auto_free char *next = xasprintf("%s/%s", done, part);
		ssize_t length = readlink(next, target, sizeof(target));

		if (length < 0 && errno == EINVAL) {
			free(done);
			done = take_ptr(next);
			continue;
		}
		if (length <= 0 || ++links > MAX_LINKS)
			return NULL;
		if (target[0] == '/')
			done[root_length] = '\0';

		auto_free char *before = pending;

		pending = xasprintf("%.*s%s", (int)length, target, rest);
		rest = pending;
	}
	return take_ptr(done);
}
