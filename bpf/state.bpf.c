/* The shared variables, and the program that learns what CO-RE cannot tell. */
#include "kernel.h"

char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile struct tracer_config config = {};
struct tracer_calibration calibration = {};
struct tracer_control control = {};
struct tracking_control tracking_control = {};
__u64 phase_change_ns = 0;
__u8 task_filter[1 << TASK_FILTER_BITS] = {};

/* A CPU's copy of any per-CPU variable lies as far from its base as that of one of our maps. */
static __always_inline void learn_cpu_offsets(void)
{
	struct bpf_array *array = (struct bpf_array *)address_of(&cpu_states);
	__u64 base = read_word((__u64)array + bpf_core_field_offset(array->pptrs));
	__u32 zero = 0;

	for (__u32 cpu = 0; cpu < MAX_CPUS && cpu < config.cpus; cpu++) {
		void *copy = bpf_map_lookup_percpu_elem(&cpu_states, &zero, cpu);

		if (!copy)
			return;
		calibration.cpu_offsets[cpu] = as_word(address_of(copy) - base);
	}
	calibration.has_cpu_offsets = config.cpus <= MAX_CPUS;
}

/*
 * Attached for a moment, during which the tool has a page fault. Taking a program off a
 * tracepoint instead would make the next one wait tens of milliseconds for its own.
 */
SEC("perf_event")
int calibrate(void *ctx)
{
	struct task_struct *task = current_task();
	struct pid *pid = READ_POINTER(task, thread_pid);
	__u32 level = READ(pid, level);

	if (calibration.done || pid_at_level(task, level) != calibration.local_pid)
		return 0;
	calibration.namespace_level = level;
	calibration.registers_offset = interrupted_registers(ctx) - READ(task, stack);
	if (config.has_percpu_lookup && rss_is_per_cpu())
		learn_cpu_offsets();
	calibration.done = 1;
	return 0;
}
