/* mtrace-start prefetch LIST. */
#include "experiment/prefetch.h"

#include "base/log.h"
#include "cli/verbs.h"

int verb_prefetch(const struct options *options)
{
	auto_drop(prefetch) struct prefetch *prefetch = NULL;
	int r = prefetch_load(options->operands.items[0], &prefetch);

	if (r < 0)
		return r;

	auto_free char *warning = prefetch_run(prefetch).warning;

	if (warning)
		log_warning("%s", warning);
	return 0;
}
