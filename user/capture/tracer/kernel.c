#include "capture/tracer/kernel.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>

#include "base/alloc.h"
#include "base/array.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/log.h"
#include "base/text.h"
#include "capture/tracer/arch.h"
#include "capture/tracer/perf_events.h"
#include "capture/tracer/uprobes.h"

#define LICENCE "Dual MIT/GPL"
#define SHORT_STEPS 2
#define LONG_STEPS 1100
#define WIDE_CONSTANT 0x12345678

static int print_libbpf(enum libbpf_print_level level, const char *format, va_list args)
{
	return level != LIBBPF_DEBUG && log_debugging() ? vfprintf(stderr, format, args) : 0;
}

void kernel_quiet_libbpf(void)
{
	libbpf_set_print(print_libbpf);
}

int kernel_load_empty_program(int type, int attach_type)
{
	const struct bpf_insn code[] = {
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type);

	return bpf_prog_load(type, NULL, LICENCE, code, ARRAY_SIZE(code), &options);
}

int kernel_probe_bpf(void)
{
	auto_close int program = kernel_load_empty_program(BPF_PROG_TYPE_RAW_TRACEPOINT, 0);

	return MIN(program, 0);
}

static int probed(int answer)
{
	return answer > 0 ? 0 : -EOPNOTSUPP;
}

int kernel_probe_ring_buffer(void)
{
	return probed(libbpf_probe_bpf_map_type(BPF_MAP_TYPE_RINGBUF, NULL));
}

int kernel_probe_perf_events(void)
{
	struct perf_event_attr attr = perf_software_event(PERF_COUNT_SW_DUMMY);
	auto_close int fd = perf_open(&attr, -1, 0);

	return MIN(fd, 0);
}

int kernel_probe_cookies(void)
{
	return probed(
		libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_get_attach_cookie, NULL));
}

int kernel_probe_percpu_lookup(void)
{
	return probed(libbpf_probe_bpf_helper(BPF_PROG_TYPE_RAW_TRACEPOINT,
					      BPF_FUNC_map_lookup_percpu_elem, NULL));
}

int kernel_probe_uprobe_multi(void)
{
	auto_close int program =
		kernel_load_empty_program(BPF_PROG_TYPE_KPROBE, ATTACH_UPROBE_MULTI);
	const uint64_t offset = 0;

	if (program < 0)
		return program;
	/*
	 * "/" is no regular file, which a kernel with such links answers with EBADF. The change
	 * that made the pid filter cover all threads also began to refuse a negative pid.
	 */
	if (uprobe_multi_link(program, "/", &offset, NULL, 1, 0) != -EBADF ||
	    uprobe_multi_link(program, "/", &offset, NULL, 1, -1) != -EINVAL)
		return -EOPNOTSUPP;
	return 0;
}

/* The sysctl does not tell: only the first network namespace has it. */
static int probe_compiled(size_t steps)
{
	auto_free struct bpf_insn *code = xcalloc(steps, sizeof(*code));

	code[0] = (struct bpf_insn){ BPF_ALU64 | BPF_MOV | BPF_K, .imm = WIDE_CONSTANT };
	for (size_t i = 1; i < steps - 1; i++)
		code[i] = (struct bpf_insn){ BPF_ALU64 | BPF_ADD, .imm = 1 };
	code[steps - 1].code = BPF_JMP | BPF_EXIT;

	auto_close int program =
		bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, NULL, LICENCE, code, steps, NULL);
	struct bpf_prog_info info = {};
	uint32_t size = sizeof(info);
	int r = program < 0 ? program : bpf_obj_get_info_by_fd(program, &info, &size);

	return r ?: probed(info.jited_prog_len > 0);
}

int kernel_probe_jit(void)
{
	return probe_compiled(SHORT_STEPS);
}

/* Built for ARMv6, it keeps constants behind the code, and cannot reach them from over 4 kB. */
int kernel_probe_long_programs(void)
{
	return probed(probe_compiled(LONG_STEPS) == 0 || kernel_probe_jit() < 0);
}

int kernel_probe_plain_locks(void)
{
	return probed(access("/proc/lockdep", F_OK) < 0);
}

/* The wake-up is an interrupt that a CPU sends itself, which a lone 32-bit ARM core cannot. */
bool kernel_wakes_late(void)
{
	return host_arch == ELF_ARCH_ARM && sysconf(_SC_NPROCESSORS_ONLN) == 1;
}

int kernel_uprobe_type(void)
{
	auto_free char *text = NULL;
	int r = file_read(AT_FDCWD, "/sys/bus/event_source/devices/uprobe/type", 32, &text, NULL);

	return r < 0 ? r : (int)strtol(text, NULL, 10);
}

struct btf *kernel_load_btf(const char *path)
{
	return path ? btf__parse(path, NULL) : btf__load_vmlinux_btf();
}

int kernel_tracepoint_arguments(const struct btf *btf, const char *name)
{
	auto_free char *type_name = xasprintf("btf_trace_%s", name);
	int id = btf__find_by_name_kind(btf, type_name, BTF_KIND_TYPEDEF);
	const struct btf_type *type = id > 0 ? btf__type_by_id(btf, id) : NULL;

	/* A typedef of a pointer to a function, whose first parameter is the probe's own. */
	for (int hop = 0; hop < 2 && type; hop++)
		type = btf__type_by_id(btf, type->type);
	return type && btf_is_func_proto(type) ? btf_vlen(type) - 1 : -ENOENT;
}

/* The type of a struct's member, without its typedefs; NULL if there is none. */
static const struct btf_type *member_type(const struct btf *btf, const struct btf_type *type,
					  const char *name)
{
	for (int i = 0; type && btf_is_struct(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = &btf_members(type)[i];

		if (streq(btf__name_by_offset(btf, member->name_off) ?: "", name))
			return btf__type_by_id(btf, btf__resolve_type(btf, member->type));
	}
	return NULL;
}

/* With PREEMPT_RT, a spinlock_t wraps an rt_mutex, or since 5.15 an rt_mutex_base. */
bool kernel_ring_lock_sleeps(const struct btf *btf)
{
	int id = btf__find_by_name_kind(btf, "bpf_ringbuf", BTF_KIND_STRUCT);
	const struct btf_type *ring = id > 0 ? btf__type_by_id(btf, id) : NULL;
	const struct btf_type *inner = member_type(btf, member_type(btf, ring, "spinlock"), "lock");

	return inner && starts_with(btf__name_by_offset(btf, inner->name_off) ?: "", "rt_mutex");
}
