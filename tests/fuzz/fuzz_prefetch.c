/* Parses the input as a prefetch list, and writes it into one as a path. */
#include <errno.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/prefetch_list.h"
#include "base/text.h"
#include "fuzz.h"

static void check_round_trip(const char *line, const struct prefetch_range *range)
{
	auto_prefetch_list struct prefetch_list list = {};
	struct prefetch_fault fault;

	require(line && prefetch_list_parse(line, strlen(line), &list, &fault) == 0);
	require(list.count == 1 && streq(list.items->path, range->path));
	require(list.items->offset == range->offset && list.items->bytes == range->bytes);
}

static void check_list(const struct prefetch_list *list)
{
	array_for_each(range, list) {
		auto_free char *line = prefetch_list_line(range->path, range->offset, range->bytes);

		check_round_trip(line, range);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	auto_prefetch_list struct prefetch_list list = {};
	struct prefetch_fault fault = {};
	auto_free char *path = xstrndup((const char *)data, size);
	auto_free char *line = prefetch_list_line(path, size, 1);
	int r = prefetch_list_parse((const char *)data, size, &list, &fault);

	require(r == 0 || (r == -EINVAL && fault.reason && fault.line && fault.line <= size));
	if (line)
		check_round_trip(line, &(struct prefetch_range){ path, size, 1 });
	check_list(&list);
	prefetch_list_merge(&list);
	check_list(&list);
	for (size_t i = 1; i < list.count; i++) {
		const struct prefetch_range *last = &list.items[i - 1], *next = &list.items[i];

		require(streq(last->path, next->path) ? last->offset + last->bytes < next->offset
						      : last->line < next->line);
	}
	return 0;
}
