#include "capture/tracer/tracer_calibrate.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include "base/log.h"
#include "tracer.skel.h"

#define CALIBRATION_TRIES 50

static void fault_once(void)
{
	char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return;
	(void)*(volatile char *)page;
	munmap(page, 1);
}

int tracer_calibrate(struct tracer *tracer)
{
	struct tracer_bpf *bpf = tracer->bpf;
	volatile struct tracer_calibration *calibration = &bpf->bss->calibration;
	struct stat namespace;

	if (stat("/proc/self/ns/pid", &namespace) < 0)
		return log_error(negative_errno(),
				 "cannot read /proc/self/ns/pid: %m. Mount /proc.");
	calibration->local_pid = getpid();
	calibration->pid_namespace = namespace.st_ino;

	struct perf_event_attr attr = perf_software_event(PERF_COUNT_SW_PAGE_FAULTS);
	struct perf_events faults = {};

	attr.exclude_kernel = 1;

	int r = perf_events_add(&faults, attr, bpf_program__fd(bpf->progs.calibrate));

	perf_events_enable(&faults, true);
	/* Under emulation, another CPU can run the unpatched code for a moment longer. */
	for (int tries = 0; r == 0 && tries < CALIBRATION_TRIES && !calibration->done; tries++) {
		usleep(tries ? 10000 : 0);
		fault_once();
	}
	perf_events_close(&faults);
	if (r < 0)
		return log_error(r, "cannot open a perf event: %s. " SEE_CHECK, strerror(-r));
	if (!calibration->done)
		return log_error(-EIO, "the kernel's types do not describe the running kernel. If "
				       "you gave --btf, make that file from this very kernel.");
	return 0;
}
