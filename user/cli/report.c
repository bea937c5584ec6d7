/* mtrace-start report RECORDING. */
#include "analysis/analyze.h"
#include "base/status.h"
#include "cli/present.h"
#include "cli/saved.h"
#include "cli/verbs.h"

int verb_report(const struct options *options)
{
	auto_drop(recording) struct recording *rec = NULL;
	auto_folder struct folder folder = FOLDER_NONE;
	auto_free char *own_folder = NULL;
	int r = saved_read(options->operands.items[0], &rec, &own_folder);

	if (r < 0)
		return r;

	auto_drop(result) struct result *result = analyze(rec);

	/* Someone who asks for a format on stdout may well be reading another user's folder. */
	if (options->folder)
		r = folder_make(&folder, options->folder, NULL);
	else if (options->print == PRINT_SUMMARY || access(own_folder, W_OK) == 0)
		r = folder_open(&folder, own_folder);
	if (r == ERROR_USAGE)
		return r;
	if (r == 0 && folder.path)
		r = present_files(&folder, result);

	int status = present_result(options, result, r ? NULL : folder.path, NULL);

	return r ?: status;
}
