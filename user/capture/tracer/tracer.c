#include "capture/tracer/tracer.h"

#include "base/alloc.h"
#include "base/duration.h"
#include "capture/tracer/arch.h"
#include "capture/tracer/image_programs.h"
#include "capture/tracer/links.h"
#include "capture/tracer/private.h"

/* So many tell any share to within 2 points. */
#define SAMPLES_PER_HALVING 3000
#define MAX_HALVINGS 2U

static int program_fd(const struct tracer *tracer, enum probe_program program)
{
	const typeof(tracer->bpf->progs) *all = &tracer->bpf->progs;
	const struct bpf_program *const programs[] = {
		[PROBE_MAIN] = all->on_main,
		[PROBE_END] = all->on_end,
		[PROBE_QUICK_FRAME] = all->on_quick_frame,
		[PROBE_PRESENT] = all->on_present,
		[PROBE_WINDOW_GONE] = all->on_window_gone,
		[PROBE_VULKAN_DEVICE] = all->on_vulkan_device,
		[PROBE_SWAP] = all->on_swap,
		[PROBE_FLUSH] = all->on_flush,
		[PROBE_USER_MARK] = all->on_user_mark,
		[PROBE_RUNNING_CALL] = all->on_call_in_running,
		[PROBE_RUNNING_WINDOW] = all->on_window_in_running,
		[PROBE_RUNNING_CHANGE] = all->on_change_in_running,
		[PROBE_RUNNING_SCENE] = all->on_scene_in_running,
		[PROBE_QML_LINK] = all->on_qml_link,
		[PROBE_QML_UNLINK] = all->on_qml_unlink,
		[PROBE_QML_FILE_5] = all->on_qml_file_5,
		[PROBE_QML_FILE_6] = all->on_qml_file_6,
		[PROBE_QML_IMPORT] = all->on_qml_import,
		[PROBE_QML_DESTRUCTION] = all->on_qml_destruction,
		[PROBE_QML_TEARDOWN] = all->on_qml_teardown,
		[PROBE_QML_QUIT] = all->on_qml_quit,
		[PROBE_LIBRARY] = all->on_library,
		[PROBE_ALLOC] = all->on_alloc,
		[PROBE_TRACKED_CALL] = all->on_tracked_call,
		[PROBE_TRACKED_EXIT] = all->on_tracked_exit,
	};

	if (program >= PROBE_IMAGES)
		return bpf_program__fd(image_program(tracer->bpf, program - PROBE_IMAGES));
	return bpf_program__fd(programs[program]);
}

bool tracer_has_program(const struct tracer *tracer, enum probe_program program)
{
	return program_fd(tracer, program) >= 0;
}

bool tracer_has_block_events(const struct tracer *tracer)
{
	return bpf_program__autoload(tracer->bpf->progs.on_bio);
}

int tracer_probe(struct tracer *tracer, enum probe_program program, struct uprobe_request request)
{
	bool counts = program == PROBE_ALLOC || program == PROBE_TRACKED_CALL;
	int r = counts ? links_attach_attempts(tracer) : 0;
	auto_free uint64_t *cookies =
		request.cookies ? xcalloc(request.count, sizeof(*cookies)) : NULL;

	for (size_t i = 0; cookies && i < request.count; i++)
		cookies[i] = request.cookies[i] | COOKIE_OF_ERA(tracer->control->probe_era);
	request.cookies = cookies;
	return r ?: uprobes_attach(&tracer->uprobes, program_fd(tracer, program), &request);
}

/* Removing them would take too long, and on some kernels they fire again beside the new ones. */
void tracer_disown_probes(struct tracer *tracer, uint32_t pid)
{
	tracer->control->probe_era++;
	tracer->control->renewed_pid = pid;
}

void tracer_hold_marks(struct tracer *tracer)
{
	tracer->control->holds_marks = 1;
}

void tracer_hold_execs(struct tracer *tracer)
{
	tracer->control->holds_execs = 1;
}

struct uprobes *tracer_uprobes(struct tracer *tracer)
{
	return &tracer->uprobes;
}

static void set_name(struct tracer_control *control, int slot, const char *name)
{
	snprintf(control->match_names[slot], NAME_BYTES, "%s", name);
	__atomic_store_n(&control->match_lengths[slot], strlen(control->match_names[slot]),
			 __ATOMIC_RELEASE);
}

void tracer_await(struct tracer *tracer, pid_t pid, const char *name, const char *other)
{
	tracer->control->launch_pid = pid;
	/* BPF matches names while the first slot is filled, so that one is set last. */
	if (other)
		set_name(tracer->control, 1, other);
	if (name)
		set_name(tracer->control, 0, name);
	else
		tracer->control->match_lengths[0] = 0;
}

void tracer_await_call(struct tracer *tracer, pid_t pid, bool awaits_scene)
{
	struct running_control *running = &tracer->bpf->bss->running_control;

	running->tool_pid = getpid();
	running->awaits_scene = awaits_scene;
	__atomic_store_n(&running->local_pid, pid, __ATOMIC_RELEASE);
}

void tracer_trace_system(struct tracer *tracer, const pid_t spared[SPARED_PROCESSES])
{
	struct system_control *system = &tracer->bpf->bss->system_control;

	for (size_t i = 0; i < SPARED_PROCESSES; i++)
		system->spared_pids[i] = spared[i];
	system->has_missed = 0;
	/* An awaited call does this itself, or its processes would be taken for outsiders. */
	if (!tracer->bpf->bss->running_control.local_pid)
		tracer->control->active = 1;
	__atomic_store_n(&system->is_on, 1, __ATOMIC_RELEASE);
}

void tracer_set_frame_rule(struct tracer *tracer, enum frame_rule rule)
{
	tracer->bpf->bss->mark_control.frame_rule = rule;
}

void tracer_set_candidate_rule(struct tracer *tracer, enum candidate_rule rule, bool wakes)
{
	tracer->bpf->bss->mark_control.candidate_rule = rule;
	tracer->control->wakes_at_candidates = wakes;
}

void tracer_report_frames(struct tracer *tracer, bool wanted)
{
	tracer->bpf->bss->mark_control.reports_frames = wanted;
}

void tracer_end_process(struct tracer *tracer, uint32_t pid)
{
	const struct bpf_map *processes = tracer->bpf->maps.processes;
	auto_free struct process_phase *process = xcalloc(1, bpf_map__value_size(processes));

	if (bpf_map_lookup_elem(bpf_map__fd(processes), &pid, process) < 0)
		return;
	process->phase = PHASE_ENDED;
	bpf_map_update_elem(bpf_map__fd(processes), &pid, process, BPF_EXIST);
	tracer->bpf->bss->phase_change_ns = now_ns();
}

void tracer_go_quiet(struct tracer *tracer, bool keeps_threads)
{
	tracer->bpf->bss->system_control.is_on = 0;
	if (!keeps_threads)
		tracer->control->active = 0;
	tracer_await(tracer, 0, NULL, NULL);
	tracer->control->timed = tracer->control->holds_execs = 0;
}

void tracer_stop_timing(struct tracer *tracer)
{
	tracer->control->timed = 0;
}

void tracer_stop(struct tracer *tracer, bool keeps_threads)
{
	tracer_go_quiet(tracer, keeps_threads);
	links_detach_hot(tracer, keeps_threads);
}

void tracer_drop_switches(struct tracer *tracer)
{
	tracer->control->without_switches = 1;
	links_detach_hot(tracer, false);
}

int tracer_ring_fd(const struct tracer *tracer, enum ring_id ring)
{
	const struct bpf_map *const maps[] = { [RING_CONTROL] = tracer->bpf->maps.control_ring,
					       [RING_BULK] = tracer->bpf->maps.bulk_ring,
					       [RING_QML] = tracer->bpf->maps.qml_ring };

	return bpf_map__fd(maps[ring]);
}

void tracer_read(struct tracer *tracer, enum ring_id ring)
{
	const struct ring *const rings[] = { [RING_CONTROL] = &tracer->control_ring,
					     [RING_BULK] = &tracer->bulk_ring,
					     [RING_QML] = &tracer->qml_ring };

	ring_buffer__consume(rings[ring]->buffer);
}

void tracer_inject(struct tracer *tracer, struct event event)
{
	tracer->bulk_ring.handle(tracer->bulk_ring.context, &event, sizeof(event));
}

/* If the thread is not running, its next switch-in makes the time until then unknown as well. */
void tracer_inject_unknown(struct tracer *tracer, uint32_t tid, uint64_t from_ns, uint64_t to_ns)
{
	tracer_inject(tracer, (struct event){ { EVENT_GAP, .tid = tid }, to_ns, from_ns });
	tracer_inject(tracer, (struct event){ { EVENT_SWITCH_IN, .tid = tid }, to_ns });
}

void tracer_read_gaps(struct tracer *tracer)
{
	const struct bpf_map *threads = tracer->bpf->maps.threads;
	auto_free struct thread_gap *gap = xcalloc(1, bpf_map__value_size(threads));
	int map = bpf_map__fd(threads);
	uint32_t tid;

	for (void *last = NULL; bpf_map_get_next_key(map, last, &tid) == 0; last = &tid)
		if (bpf_map_lookup_elem(map, &tid, gap) == 0 && gap->is_open)
			tracer_inject(tracer, (struct event){ { EVENT_GAP, .tid = tid },
							      now_ns(),
							      gap->known_ns });
}

static void empty_map(const struct bpf_map *map)
{
	auto_free void *key = xcalloc(1, bpf_map__key_size(map));

	while (bpf_map_get_next_key(bpf_map__fd(map), NULL, key) == 0)
		bpf_map_delete_elem(bpf_map__fd(map), key);
}

/* The kernel skips a program that is already running on the same CPU, and counts that. */
static uint64_t skipped_runs(const struct bpf_program *program)
{
	struct bpf_prog_info info = {};
	uint32_t size = sizeof(info);

	bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size);
	return info.recursion_misses;
}

static struct cpu_state sum_cpus(struct tracer *tracer)
{
	struct tracer_bpf *bpf = tracer->bpf;
	uint32_t cpus = bpf->rodata->config.cpus, zero = 0;
	auto_free struct cpu_state *states = xcalloc(cpus, sizeof(*states));
	struct cpu_state sum = {};

	bpf_map_lookup_elem(bpf_map__fd(bpf->maps.cpu_states), &zero, states);
	for (uint32_t cpu = 0; cpu < cpus; cpu++) {
		for (int cause = 0; cause < LOSS_CAUSES; cause++)
			sum.lost[cause] += states[cpu].lost[cause];
		for (int kind = 0; kind < WORK_KINDS; kind++)
			sum.work[kind] += states[cpu].work[kind];
	}
	sum.lost[LOSS_SCHED] +=
		skipped_runs(bpf->progs.on_switch) + skipped_runs(bpf->progs.on_waking);
	sum.lost[LOSS_READS] +=
		skipped_runs(bpf->progs.on_page_added) + skipped_runs(bpf->progs.on_bio);
	return sum;
}

void tracer_reset(struct tracer *tracer)
{
	tracer_stop(tracer, false);
	links_detach(&tracer->adopt_links);
	empty_map(tracer->bpf->maps.processes);
	memset(tracer->bpf->bss->task_filter, 0, sizeof(tracer->bpf->bss->task_filter));
	empty_map(tracer->bpf->maps.threads);
	empty_map(tracer->bpf->maps.alloc_counts);
	array_free(&tracer->earlier_counts);
	empty_map(tracer->bpf->maps.tracked_threads);
	memset(tracer->bpf->bss->named_files, 0, sizeof(tracer->bpf->bss->named_files));
	*tracer->control = (struct tracer_control){};
	tracer->bpf->bss->tracking_control = (struct tracking_control){};
	tracer->control_ring.handle = tracer->bulk_ring.handle = tracer->qml_ring.handle = NULL;
	tracer->bpf->bss->running_control = (struct running_control){};
	tracer->bpf->bss->qml_control = (struct qml_control){};
	tracer_read(tracer, RING_QML);
	tracer_read(tracer, RING_CONTROL);
	tracer_read(tracer, RING_BULK);
	tracer->before = sum_cpus(tracer);
}

void tracer_begin(struct tracer *tracer, bool timed, event_handler *on_control,
		  event_handler *on_bulk, void *context)
{
	tracer_reset(tracer);
	empty_map(tracer->bpf->maps.milestones);
	tracer->bpf->bss->mark_control = host_mark_control;
	tracer->control_ring.handle = on_control;
	tracer->bulk_ring.handle = on_bulk;
	tracer->control_ring.context = tracer->bulk_ring.context = context;
	tracer->control->timed = timed;
	tracer->control->stacks = bpf_program__autoload(tracer->bpf->progs.on_sample);
}

void tracer_set_sampling(struct tracer *tracer, uint64_t period_ns, bool light)
{
	tracer->control->light = light;
	perf_events_set_period(&tracer->clocks, period_ns);
}

void tracer_thin_samples(struct tracer *tracer, uint64_t first_period_ns)
{
	struct tracer_control *control = tracer->control;
	uint32_t ticks = 1U << MIN(control->samples / SAMPLES_PER_HALVING, MAX_HALVINGS);

	if (ticks <= MAX(control->sample_ticks, 1U))
		return;
	perf_events_set_period(&tracer->clocks, ticks * first_period_ns);
	control->sample_ticks = ticks;
	control->sample_ns = ticks * first_period_ns;
}

void tracer_begin_qml(struct tracer *tracer, event_handler *on_news, void *context)
{
	tracer->qml_ring.handle = on_news;
	tracer->qml_ring.context = context;
}

void tracer_add_image_miss(struct tracer *tracer, uint32_t distance)
{
	uint32_t *all = tracer->bpf->bss->image_control.miss_distances;

	for (size_t i = 0; i < IMAGE_MISS_SITES; i++)
		if (all[i] == distance)
			return;
	memmove(all + 1, all, (IMAGE_MISS_SITES - 1) * sizeof(*all));
	all[0] = distance;
}

volatile struct qml_control *tracer_qml_control(struct tracer *tracer)
{
	return &tracer->bpf->bss->qml_control;
}

void tracer_forget(struct tracer *tracer, uint32_t tid)
{
	bpf_map_delete_elem(bpf_map__fd(tracer->bpf->maps.processes), &tid);
	bpf_map_delete_elem(bpf_map__fd(tracer->bpf->maps.threads), &tid);
}

void tracer_read_kernel(struct tracer *tracer, uint64_t address, void *out)
{
	LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &address, .ctx_size_in = sizeof(address));

	memset(tracer->bpf->bss->kernel_bytes, 0, KERNEL_READ_BYTES);
	bpf_prog_test_run_opts(bpf_program__fd(tracer->bpf->progs.read_kernel), &run);
	memcpy(out, tracer->bpf->bss->kernel_bytes, KERNEL_READ_BYTES);
}

int tracer_busy_cpu(const struct tracer *tracer)
{
	return (int)tracer->control->busy_cpu - 1;
}

bool tracer_lost_milestones(const struct tracer *tracer)
{
	return tracer->bpf->bss->mark_control.overflowed;
}

struct cpu_state tracer_counts(struct tracer *tracer)
{
	struct cpu_state sum = sum_cpus(tracer);

	for (int cause = 0; cause < LOSS_CAUSES; cause++)
		sum.lost[cause] -= tracer->before.lost[cause];
	for (int kind = 0; kind < WORK_KINDS; kind++)
		sum.work[kind] -= tracer->before.work[kind];
	return sum;
}
