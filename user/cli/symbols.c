#include "cli/symbols.h"

#include <fcntl.h>

#include "base/alloc.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "symbolize/symbolize.h"

static int check_folders(const char *option, const struct strv *folders, const char *remedy)
{
	array_for_each(path, folders) {
		auto_close int fd = open(*path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

		if (fd < 0)
			return log_error(ERROR_USAGE, "cannot search %s: %m. Give %s %s.", *path,
					 option, remedy);
	}
	return 0;
}

int symbols_check(const struct options *options)
{
	return check_folders("--sysroot", &options->sysroots, "a folder with the board's files")
		       ?: check_folders("--debug-dir", &options->debug_dirs,
					"a folder with debug files or unstripped builds");
}

static bool has_servers(void)
{
	const char *urls = getenv("DEBUGINFOD_URLS") ?: "";

	return urls[strspn(urls, " ")];
}

void symbols_improve(const struct options *options, struct recording *rec)
{
	const struct symbol_sources sources = { options->sysroots, options->debug_dirs,
						options->verb == VERB_REPORT && has_servers() };

	if (!sources.sysroots.count && !sources.debug_dirs.count && !sources.debuginfod)
		return;

	struct symbolize_counts counts = symbolize(rec, &sources);

	log_info("names improved in %zu of %zu module%s, %zu with source lines", counts.improved,
		 counts.modules, counts.modules == 1 ? "" : "s", counts.with_lines);
	if (counts.without_id)
		log_info("no file can be matched to %zu module%s without a build id; link with "
			 "-Wl,--build-id",
			 counts.without_id, counts.without_id == 1 ? "" : "s");
}
