#include "analysis/trial.h"

#include <signal.h>

#include "base/duration.h"

#define USUAL_MS 500.0
#define SKEW 0.6 /* the log-normal's sigma, for a skewness of 2.3 */
#define OUTLIER_SHARE 0.05

double trial_noise(unsigned short seed[3])
{
	double radius = sqrt(-2 * log(1 - erand48(seed)));
	double normal = radius * cos(2 * M_PI * erand48(seed));

	return (exp(SKEW * normal - SKEW * SKEW / 2) - 1) / sqrt(exp(SKEW * SKEW) - 1);
}

struct trial trial_new(unsigned int seed, const char *const *names)
{
	/* Neighbouring seeds would give erand48() related streams. */
	uint64_t mixed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);

	mixed = (mixed ^ (mixed >> 29)) * UINT64_C(0xbf58476d1ce4e5b9);

	struct trial trial = { .noise = 0.04, .seed = { mixed >> 16, mixed >> 32, mixed >> 48 } };

	for (; names[trial.count]; trial.count++)
		trial.series[trial.count] = series_new(names[trial.count], "folder");
	return trial;
}

void trial_clear(struct trial *trial)
{
	for (size_t i = 0; i < trial->count; i++)
		series_free(trial->series[i]);
}

struct result trial_start(double startup_ms, double before_main_ms)
{
	uint64_t startup_ns = llround(startup_ms * NS_PER_MS);
	uint64_t before_ns = llround(before_main_ms * NS_PER_MS);

	return (struct result){
		.reached_main = true,
		.reached_end = true,
		.allocator_name = "glibc",
		.signal = RESULT_UNKNOWN,
		.total_ns = startup_ns + before_ns,
		.startup = { .latency_ns = startup_ns, .budget_ns[BUCKET_CPU] = startup_ns },
		.before_main = { .latency_ns = before_ns, .budget_ns[BUCKET_CPU] = before_ns },
		.rss_at_main = { 12288, 1024, 1024, 0, 10240, 0 },
		.rss_at_end = { 95232, 33792, 18432, 1024, 41984, 0 },
		.rss_peak_kb = 95232,
	};
}

static void start_variant(struct trial *trial, size_t index)
{
	double cpu_ms = USUAL_MS * (1 + trial->noise * trial_noise(trial->seed));
	double before_ms = 100 * (1 + trial->noise * trial_noise(trial->seed));

	if (trial->rough) {
		trial->drift_ms += USUAL_MS * (0.0005 + 0.003 * trial_noise(trial->seed));
		cpu_ms += trial->drift_ms;
		if (erand48(trial->seed) < OUTLIER_SHARE)
			cpu_ms += USUAL_MS * (0.1 + 0.4 * erand48(trial->seed));
	}

	struct result result = trial_start(cpu_ms + trial->sleep_ms[index],
					   before_ms + trial->before_main_ms[index]);

	result.startup.budget_ns[BUCKET_SLEEP] = llround(trial->sleep_ms[index] * NS_PER_MS);
	result.startup.budget_ns[BUCKET_CPU] -= result.startup.budget_ns[BUCKET_SLEEP];
	series_add(trial->series[index], trial->rounds, &result);
}

void trial_run(struct trial *trial, unsigned int rounds)
{
	for (; rounds; rounds--) {
		size_t order[TRIAL_MAX_VARIANTS] = { 0 };

		for (size_t i = 0; i < trial->count; i++) {
			size_t other = (size_t)(erand48(trial->seed) * (double)(i + 1));

			order[i] = order[other];
			order[other] = i;
		}
		trial->rounds++;
		for (size_t i = 0; i < trial->count; i++)
			start_variant(trial, order[i]);
	}
}

struct comparison *trial_compare(const struct trial *trial)
{
	return comparison_make(trial->series, trial->count, METRIC_STARTUP);
}

void trial_run_until_precise(struct trial *trial)
{
	trial_run(trial, COMPARISON_MIN_ROUNDS);
	while (trial->rounds < COMPARISON_MAX_ROUNDS) {
		auto_drop(comparison) struct comparison *comparison = trial_compare(trial);

		if (comparison_rounds_needed(comparison) <= trial->rounds)
			return;
		trial_run(trial, 1);
	}
}

void trial_crash(struct series *series, const char *function)
{
	struct result_frame frames[] = { { .name = "main" }, { .name = function } };
	struct result_stack stacks[] = { { 0, 0 }, { 0, 0 }, { 1, 1 } };
	struct result result = {
		.reached_main = true,
		.end_reason = END_SIGNAL,
		.signal = SIGBUS,
		.crash_stack = 2,
		.frames.items = frames,
		.stacks.items = stacks,
	};

	series_add_failure(series, &result);
}

void trial_warn(struct series *series, unsigned int round, const char *code, const char *message)
{
	struct result_warning warning = { (char *)code, (char *)message };
	struct result result = trial_start(USUAL_MS, 100);

	result.warnings.items = &warning;
	result.warnings.count = 1;
	series_add(series, round, &result);
}
