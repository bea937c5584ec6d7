/*
 * Runs a command while the kernel calls empty BPF programs: `empty-hooks timer COMMAND...` at the
 * sampling timer alone, `empty-hooks all COMMAND...` at all that a timed start hooks into often.
 * No profiler that sees the same events can cost less.
 */
#include <bpf/bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/duration.h"
#include "base/text.h"
#include "capture/process/sideband.h"
#include "capture/tracer/kernel.h"

#define SAMPLE_HZ 1009
#define FAULT_PERIOD 13

static int hook_event(struct perf_events *events, enum perf_sw_ids id, uint64_t period)
{
	struct perf_event_attr attr = perf_software_event(id);
	int program = kernel_load_empty_program(BPF_PROG_TYPE_PERF_EVENT, 0);

	attr.sample_period = period;
	return program < 0 ? program : perf_events_add(events, attr, program);
}

static int hook_tracepoints(void)
{
	static const char *const names[] = {
		"sched_switch",		"sched_waking",	       "sys_enter",	"sys_exit",
		"irq_handler_entry",	"irq_handler_exit",    "softirq_entry", "softirq_exit",
		"hrtimer_expire_entry", "hrtimer_expire_exit",
	};
	int r = 0;

	for (size_t i = 0; i < ARRAY_SIZE(names) && r >= 0; i++) {
		r = kernel_load_empty_program(BPF_PROG_TYPE_RAW_TRACEPOINT, 0);
		if (r >= 0)
			r = bpf_raw_tracepoint_open(names[i], r);
	}
	return MIN(r, 0);
}

int main(int argc, char **argv)
{
	static struct perf_events events;
	static struct sideband sideband;
	int status = 1;

	if (argc < 3) {
		fputs("usage: empty-hooks timer|all COMMAND [ARG...]\n", stderr);
		return 2;
	}

	int r = hook_event(&events, PERF_COUNT_SW_CPU_CLOCK, NS_PER_S / SAMPLE_HZ);

	if (r == 0 && streq(argv[1], "all"))
		r = hook_event(&events, PERF_COUNT_SW_PAGE_FAULTS, FAULT_PERIOD) ?: sideband_open(&sideband) ?: hook_tracepoints();
	if (r < 0) {
		fprintf(stderr, "empty-hooks: cannot attach: %s. Run it as root.\n", strerror(-r));
		return 1;
	}
	perf_events_enable(&events, true);
	perf_events_enable(&sideband.events, true);
	if (fork() == 0) {
		execvp(argv[2], argv + 2);
		perror(argv[2]);
		_exit(127);
	}
	wait(&status);
	return status != 0;
}
