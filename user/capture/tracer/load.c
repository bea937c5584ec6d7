/*
 * Fits the BPF programs to this kernel, and loads them. One BPF object serves every processor and
 * kernel: what differs is written into its constants before loading, and the verifier then drops
 * the code that is not needed.
 */
#include <bpf/btf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/duration.h"
#include "base/log.h"
#include "base/status.h"
#include "base/text.h"
#include "capture/tracer/arch.h"
#include "capture/tracer/btf_subset.h"
#include "capture/tracer/image_programs.h"
#include "capture/tracer/kernel.h"
#include "capture/tracer/links.h"
#include "capture/tracer/tracer.h"

#define CALIBRATION_TRIES 50
/* Its inode, which is the same on every kernel. */
#define FIRST_PID_NAMESPACE 0xEFFFFFFCU
#define BULK_RING_BYTES (8 << 20)
/* Reading RSS after every fault would add a third to its cost. */
#define FAULT_PERIOD 13
/* About 36 MB of the kernel's memory. */
#define DEFAULT_TRACK_BLOCKS 400000

static int check_kernel(void)
{
	int r = kernel_probe_bpf();

	if (r == -EPERM || r == -EACCES)
		return log_error(
			r, geteuid() != 0
				   ? "tracing needs root. Run the same command with sudo."
				   : "root may not load BPF programs here, as in a container or "
				     "under lockdown. Run it on the host, or with --privileged.");
	if (r == 0)
		r = kernel_probe_ring_buffer();
	if (r < 0)
		return log_error(r, "this kernel cannot run BPF tracing programs. " SEE_CHECK);
	if (kernel_probe_long_programs() < 0)
		return log_error(
			-EOPNOTSUPP,
			"this kernel's BPF JIT fails on long programs, as in one that also "
			"runs on ARMv6. Set " SHORT_JIT_REMEDY ".");
	return 0;
}

/* libbpf takes the kernel's types only from a file. */
static int write_types(const struct tracer *tracer, const struct btf *kernel, int fd)
{
	struct btf *subset = btf_subset(kernel, bpf_object__btf(tracer->bpf->obj));
	uint32_t size = 0;
	const void *data = subset ? btf__raw_data(subset, &size) : NULL;
	bool written = data && write(fd, data, size) == (ssize_t)size;

	btf__free(subset);
	return written ? 0
		       : log_error(-ENOMEM, "cannot copy the kernel's types. Free some memory.");
}

/* `types_fd` gets the types that the programs need, unless it is negative. */
static int configure_tracepoints(struct tracer *tracer, const char *btf_path, int types_fd)
{
	struct tracer_config *config = (void *)&tracer->bpf->rodata->config;
	struct btf *btf = kernel_load_btf(btf_path);

	if (!btf && btf_path)
		return log_error(ERROR_USAGE,
				 "%s cannot be read as BTF. Give --btf the output of "
				 "`pahole --btf_encode_detached` for this very kernel.",
				 btf_path);
	if (!btf)
		return log_error(-ENOENT, "this kernel has no BTF type information. Build it with "
					  "CONFIG_DEBUG_INFO_BTF=y, or give --btf FILE.");

	if (kernel_ring_lock_sleeps(btf)) {
		btf__free(btf);
		return log_error(-EOPNOTSUPP,
				 "tracing could hang this real-time kernel: its BPF ring buffer "
				 "takes a lock that sleeps. Boot " RING_LOCK_REMEDY ".");
	}

	int bio_arguments = kernel_tracepoint_arguments(btf, "block_bio_queue");

	config->switch_has_state = kernel_tracepoint_arguments(btf, "sched_switch") > 3;
	config->bio_is_second = bio_arguments > 1;
	config->request_is_second = kernel_tracepoint_arguments(btf, "block_rq_issue") > 1;
	bpf_program__set_autoload(tracer->bpf->progs.on_bio, bio_arguments > 0);
	bpf_program__set_autoload(tracer->bpf->progs.on_system_write, bio_arguments > 0);
	bpf_program__set_autoload(tracer->bpf->progs.on_request, bio_arguments > 0);
	bpf_program__set_autoload(tracer->bpf->progs.on_request_done, bio_arguments > 0);

	int r = types_fd < 0 ? 0 : write_types(tracer, btf, types_fd);

	btf__free(btf);
	return r;
}

static void configure_machine(struct tracer_bpf *bpf)
{
	struct tracer_config *config = (void *)&bpf->rodata->config;

	memcpy((void *)&bpf->rodata->heap_config, &host_heap_config, sizeof(host_heap_config));
	*config = host_config;
	config->word_bytes = sizeof(long);
	config->page_shift = __builtin_ctzl(sysconf(_SC_PAGESIZE));
	config->cpus = libbpf_num_possible_cpus();
	config->has_percpu_lookup = kernel_probe_percpu_lookup() == 0;
	config->direct_flag = O_DIRECT;
	config->wake_bytes = BULK_RING_BYTES / 4;
}

static void choose_tracking(struct tracer_bpf *bpf, bool track, unsigned int blocks)
{
	bpf_program__set_autoload(bpf->progs.on_tracked_call, track);
	bpf_program__set_autoload(bpf->progs.on_tracked_exit, track);
	bpf_program__set_autoload(bpf->progs.on_tracked_end, track);
	bpf_program__set_autoload(bpf->progs.on_attached_switch, track);
	if (track) {
		bpf_map__set_max_entries(bpf->maps.blocks, blocks ?: DEFAULT_TRACK_BLOCKS);
	} else {
		bpf_map__set_max_entries(bpf->maps.exec_totals, 1);
		bpf_map__set_max_entries(bpf->maps.tracked_threads, 1);
	}
}

static void choose_qml(struct tracer_bpf *bpf, bool wanted)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, bpf->obj)
		if (starts_with(bpf_program__name(program), "on_qml_"))
			bpf_program__set_autoload(program, wanted);
	if (!wanted)
		bpf_map__set_max_entries(bpf->maps.qml_ring, sysconf(_SC_PAGESIZE));
}

static void choose_programs(struct tracer *tracer, const struct tracer_options *options)
{
	struct tracer_bpf *bpf = tracer->bpf;
	bool stacks = options->sample_hz > 0;
	/* On 32-bit ARM there is no probe in the allocator, which is Thumb code. */
	bool count = options->counts && host_arch != ELF_ARCH_ARM && kernel_probe_cookies() == 0;
	bool images = stacks && !options->is_light;
	bool heap = HOST_WATCHES_HEAP && options->tracks && stacks;
	struct bpf_program *program;

	bpf_program__set_autoload(bpf->progs.on_heap_call, heap);
	bpf_program__set_autoload(bpf->progs.on_heap_call_done, heap);
	bpf_program__set_autoload(bpf->progs.on_exit_call, options->ends_at_exit);
	bpf_program__set_autoload(bpf->progs.on_lookup, !options->ends_at_exit);
	bpf_program__set_autoload(bpf->progs.read_kernel, host_arch == ELF_ARCH_ARM);
	bpf_program__set_autoload(bpf->progs.on_alloc, count);
	bpf_program__set_autoload(bpf->progs.on_alloc_attempt, count);
	bpf_program__set_autoload(bpf->progs.on_library, options->reads_library);
	bpf_program__set_autoload(bpf->progs.on_open, options->lists_files);
	bpf_program__set_autoload(bpf->progs.on_program_open, options->lists_files);
	bpf_program__set_autoload(bpf->progs.on_sample, stacks);
	bpf_program__set_autoload(bpf->progs.on_kernel_fault, stacks);
	bpf_program__set_autoload(bpf->progs.on_fault, stacks);
	bpf_program__set_autoload(bpf->progs.stack_in_perf, stacks);
	bpf_program__set_autoload(bpf->progs.stack_in_tracepoint, stacks);
	bpf_program__set_autoload(bpf->progs.stack_in_uprobe,
				  stacks && (count || images || options->reads_library));
	image_programs_choose(bpf, images);
	bpf_object__for_each_program(program, bpf->obj)
		if (!options->joins_running && strstr(bpf_program__name(program), "_running"))
			bpf_program__set_autoload(program, false);
	bpf_object__for_each_program(program, bpf->obj)
		if (!options->traces_system &&
		    starts_with(bpf_program__name(program), SYSTEM_PROGRAMS))
			bpf_program__set_autoload(program, false);
	choose_tracking(bpf, count && options->tracks, options->track_blocks);
	choose_qml(bpf, stacks && !options->is_light);
	if (!count)
		bpf_map__set_max_entries(bpf->maps.alloc_counts, 1);
	bpf_map__set_max_entries(bpf->maps.bulk_ring, BULK_RING_BYTES);

	tracer->uprobes.multi = kernel_probe_uprobe_multi() == 0;
	tracer->uprobes.perf_type = kernel_uprobe_type();
	bpf_object__for_each_program(program, bpf->obj)
		if (tracer->uprobes.multi && bpf_program__type(program) == BPF_PROG_TYPE_KPROBE)
			bpf_program__set_expected_attach_type(program, ATTACH_UPROBE_MULTI);
}

static int fill_job_tables(struct tracer_bpf *bpf)
{
	const struct {
		struct bpf_map *table;
		uint32_t job;
		struct bpf_program *program;
	} jobs[] = {
		{ bpf->maps.tracepoint_jobs, JOB_STACK, bpf->progs.stack_in_tracepoint },
		{ bpf->maps.tracepoint_jobs, JOB_SNAPSHOT, bpf->progs.snapshot_in_tracepoint },
		{ bpf->maps.tracepoint_jobs, JOB_NAME, bpf->progs.name_in_tracepoint },
		{ bpf->maps.tracepoint_jobs, JOB_IO_WAIT, bpf->progs.io_wait_in_tracepoint },
		{ bpf->maps.tracepoint_jobs, JOB_WAIT, bpf->progs.wait_in_tracepoint },
		{ bpf->maps.perf_jobs, JOB_STACK, bpf->progs.stack_in_perf },
		{ bpf->maps.uprobe_jobs, JOB_STACK, bpf->progs.stack_in_uprobe },
		{ bpf->maps.uprobe_jobs, JOB_SNAPSHOT, bpf->progs.snapshot_in_uprobe },
	};
	int r = 0;

	for (size_t i = 0; i < ARRAY_SIZE(jobs) && r == 0; i++) {
		int fd = bpf_program__fd(jobs[i].program);

		if (fd >= 0)
			r = bpf_map_update_elem(bpf_map__fd(jobs[i].table), &jobs[i].job, &fd, 0);
	}
	return r;
}

static int open_samplers(struct tracer *tracer, unsigned int sample_hz)
{
	const typeof(tracer->bpf->progs) *programs = &tracer->bpf->progs;
	const struct {
		enum perf_sw_ids id;
		bool kernel_only;
		uint64_t period;
		struct bpf_program *program;
	} samplers[] = {
		{ PERF_COUNT_SW_CPU_CLOCK, false, NS_PER_S / MAX(sample_hz, 1),
		  programs->on_sample },
		{ PERF_COUNT_SW_PAGE_FAULTS, true, 1, programs->on_kernel_fault },
		{ PERF_COUNT_SW_PAGE_FAULTS, false, FAULT_PERIOD, programs->on_fault },
		{ PERF_COUNT_SW_PAGE_FAULTS_MAJ, false, 1, programs->on_fault },
		{ PERF_COUNT_SW_PAGE_FAULTS_MAJ, false, 1, programs->on_major_fault },
	};

	for (size_t i = 0; i < ARRAY_SIZE(samplers); i++) {
		if (!bpf_program__autoload(samplers[i].program))
			continue;

		struct perf_event_attr attr = perf_software_event(samplers[i].id);

		attr.exclude_user = samplers[i].kernel_only;
		attr.sample_period = samplers[i].period;

		bool is_clock = samplers[i].id == PERF_COUNT_SW_CPU_CLOCK;
		int r = perf_events_add(is_clock ? &tracer->clocks : &tracer->samplers, attr,
					bpf_program__fd(samplers[i].program));

		if (r < 0)
			return log_error(r, "cannot take samples: %s. %s" SEE_CHECK, strerror(-r),
					 sample_hz ? "Try --freq 0. " : "");
	}
	return 0;
}

static int deliver(void *context, void *event, size_t size)
{
	const struct ring *ring = context;

	if (ring->handle)
		ring->handle(ring->context, event, size);
	return 0;
}

static int open_rings(struct tracer *tracer)
{
	struct ring *control = &tracer->control_ring, *bulk = &tracer->bulk_ring;

	control->buffer =
		ring_buffer__new(tracer_ring_fd(tracer, RING_CONTROL), deliver, control, NULL);
	bulk->buffer = ring_buffer__new(tracer_ring_fd(tracer, RING_BULK), deliver, bulk, NULL);
	tracer->qml_ring.buffer = ring_buffer__new(tracer_ring_fd(tracer, RING_QML), deliver,
						   &tracer->qml_ring, NULL);
	if (!control->buffer || !bulk->buffer || !tracer->qml_ring.buffer)
		return log_error(negative_errno(),
				 "cannot map the event buffers: %m. Free some memory.");
	return 0;
}

static void fault_once(void)
{
	char *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (page == MAP_FAILED)
		return;
	(void)*(volatile char *)page;
	munmap(page, 1);
}

/* Has BPF learn what the kernel's types do not say, such as where a task's registers lie. */
static int calibrate(struct tracer *tracer)
{
	struct tracer_bpf *bpf = tracer->bpf;
	volatile struct tracer_calibration *calibration = &bpf->bss->calibration;
	struct stat namespace = { .st_ino = FIRST_PID_NAMESPACE };

	/* Without CONFIG_PID_NS, the folder has no such file. */
	if (stat("/proc/self/ns/pid", &namespace) < 0 &&
	    (errno != ENOENT || access("/proc/self/ns", F_OK) < 0))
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

/* Negative if a file in memory will not do, and libbpf must read all types by itself. */
static int open_types_file(void)
{
	struct rlimit file_bytes;

	if (getrlimit(RLIMIT_FSIZE, &file_bytes) < 0 || file_bytes.rlim_cur != RLIM_INFINITY ||
	    access("/proc/self/fd", X_OK) < 0)
		return -1;
	return memfd_create("mtrace-types", MFD_CLOEXEC);
}

int tracer_open(const struct tracer_options *options, struct tracer **out)
{
	struct tracer *tracer = *out = xnew(struct tracer);
	auto_close int types_fd = open_types_file();
	auto_free char *types_path = xasprintf("/proc/self/fd/%d", types_fd);
	LIBBPF_OPTS(bpf_object_open_opts, open_options,
		    .btf_custom_path = types_fd < 0 ? options->btf_path : types_path);

	kernel_quiet_libbpf();

	int r = check_kernel();

	if (r < 0)
		return r;
	tracer->bpf = tracer_bpf__open_opts(&open_options);
	if (!tracer->bpf)
		return log_error(negative_errno(), "cannot open the built-in BPF programs: %m.");
	configure_machine(tracer->bpf);
	r = configure_tracepoints(tracer, options->btf_path, types_fd);
	if (r < 0)
		return r;
	choose_programs(tracer, options);
	r = tracer_bpf__load(tracer->bpf) ?: fill_job_tables(tracer->bpf);
	if ((r == -ENOMEM || r == -E2BIG) && options->tracks && options->track_blocks)
		return log_error(-ENOMEM,
				 "the kernel has no room for a table of %u blocks. Give a lower "
				 "--track-blocks.",
				 options->track_blocks);
	if (r < 0)
		return log_error(-EIO,
				 "the kernel refused the BPF programs: %s. " SEE_CHECK
				 " MTRACE_DEBUG=1 shows its reasons.",
				 strerror(-r));

	tracer->control = &tracer->bpf->bss->control;
	r = links_open(tracer) ?: calibrate(tracer) ?: open_rings(tracer);
	return r ?: open_samplers(tracer, options->sample_hz);
}

void tracer_free(struct tracer *tracer)
{
	uprobes_begin_clear(&tracer->uprobes);
	perf_events_close(&tracer->clocks);
	perf_events_close(&tracer->samplers);
	links_close(tracer);
	ring_buffer__free(tracer->control_ring.buffer);
	ring_buffer__free(tracer->bulk_ring.buffer);
	ring_buffer__free(tracer->qml_ring.buffer);
	tracer_bpf__destroy(tracer->bpf);
	uprobes_clear(&tracer->uprobes);
	free(tracer);
}
