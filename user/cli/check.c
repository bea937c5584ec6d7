/* mtrace-start check. */
#include <sys/utsname.h>

#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "capture/tracer/features.h"
#include "cli/verbs.h"

static void print_feature(const struct feature *feature)
{
	static const char *const states[] = { [FEATURE_PRESENT] = "ok",
					      [FEATURE_MISSING] = "MISSING",
					      [FEATURE_UNKNOWN] = "unknown" };

	printf("  %-8s %s\n", states[feature->state], feature->name);
	if (feature->state == FEATURE_PRESENT)
		printf("           for:  %s\n", feature->serves);
	if (feature->state == FEATURE_MISSING)
		printf("           lost: %s\n           fix:  %s\n", feature->serves,
		       feature->remedy);
}

int verb_check(const struct options *options)
{
	struct features features = {};
	struct utsname system = {};
	const struct feature *lacking = NULL;

	uname(&system);
	features_probe(options->setup.btf_path, &features);

	auto_free char *release = text_printable(system.release);

	printf("Linux %s on %s\n\n", release, system.machine);
	array_for_each(feature, &features.list) {
		print_feature(feature);
		if (!lacking && feature->essential && feature->state != FEATURE_PRESENT)
			lacking = feature;
	}
	fflush(stdout);

	int r = 0;

	if (lacking)
		r = log_error(-EOPNOTSUPP, "cannot record here without %s: %s.", lacking->name,
			      lacking->remedy);
	array_free(&features.list);

	/* The proof is that the real programs load. */
	struct capture_options trial = { .btf_path = options->setup.btf_path,
					 .sample_hz = options->setup.sample_hz,
					 .will_count = true };
	auto_drop(capture) struct capture *capture = NULL;

	r = r ?: capture_open(&trial, &capture);
	if (r == 0)
		puts("\nThe BPF programs load: mtrace-start can record here.");
	return r;
}
