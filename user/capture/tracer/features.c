#include "capture/tracer/features.h"

#include <bpf/btf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/cleanup.h"
#include "capture/tracer/kernel.h"

enum needs {
	NEEDS_NOTHING,
	NEEDS_PRIVILEGE,
	NEEDS_BTF,
};

static bool refused(int r)
{
	return r == -EPERM || r == -EACCES;
}

static int probe_privilege(void)
{
	return geteuid() != 0 || refused(kernel_probe_bpf()) ? -EPERM : 0;
}

static int probe_drop_caches(void)
{
	return access("/proc/sys/vm/drop_caches", W_OK);
}

/* kernel.kptr_restrict=2 turns every address into 0. So are those of per-CPU data, on x86. */
static int probe_kernel_names(void)
{
	auto_fclose FILE *symbols = fopen("/proc/kallsyms", "re");
	auto_free char *line = NULL;
	size_t room = 0;

	while (symbols && getline(&line, &room, symbols) > 0)
		if (strtoull(line, NULL, 16))
			return 0;
	return -ENOENT;
}

static int probe_fine_timers(void)
{
	struct timespec step;

	return clock_getres(CLOCK_MONOTONIC, &step) == 0 && step.tv_nsec == 1 ? 0 : -EOPNOTSUPP;
}

static int probe_local_sockets(void)
{
	auto_close int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);

	return MIN(fd, 0);
}

/* Each of the table's calls refuses these arguments, and so does nothing. */
static int probe_call(long number)
{
	return syscall(number, -1L, -1L, -1L, -1L, -1L, -1L) < 0 && errno == ENOSYS ? -ENOSYS : 0;
}

/* A row with nothing to try stands for BTF itself. */
static const struct row {
	struct feature feature;
	enum needs needs;
	int (*probe)(void);
	const char *tracepoint;
	bool (*is_unfit)(const struct btf *btf);
	const char *path;
	long call;
} rows[] = {
	{ { "root's privileges", "all recording",
	    "run it with sudo, and outside a container or in a privileged one", true },
	  NEEDS_NOTHING,
	  probe_privilege },
	{ { "BPF tracing programs", "all recording", "CONFIG_BPF_SYSCALL=y, CONFIG_BPF_EVENTS=y",
	    true },
	  NEEDS_PRIVILEGE,
	  kernel_probe_bpf },
	{ { "long BPF programs", "all recording", SHORT_JIT_REMEDY, true },
	  NEEDS_PRIVILEGE,
	  kernel_probe_long_programs },
	{ { "BPF ring buffers", "all recording", "Linux 5.8 or later", true },
	  NEEDS_PRIVILEGE,
	  kernel_probe_ring_buffer },
	{ { "BTF type information", "all recording", "CONFIG_DEBUG_INFO_BTF=y, or give --btf FILE",
	    true } },
	{ { "perf events", "all recording",
	    "CONFIG_PERF_EVENTS=y, sysctl kernel.perf_event_paranoid=2", true },
	  NEEDS_PRIVILEGE,
	  kernel_probe_perf_events },
	{ { "uprobes", "the marks at main() and the first frame",
	    "CONFIG_UPROBE_EVENTS=y, a mounted /sys", true },
	  NEEDS_NOTHING,
	  kernel_uprobe_type },
	{ { "scheduler tracepoints", "all recording", "CONFIG_FTRACE=y, CONFIG_UPROBE_EVENTS=y",
	    true },
	  NEEDS_BTF,
	  NULL,
	  "sched_waking" },
	{ { "a ring buffer whose lock does not sleep", "all recording, which could hang the kernel",
	    RING_LOCK_REMEDY, true },
	  NEEDS_BTF,
	  .is_unfit = kernel_ring_lock_sleeps },
	{ { "/proc", "all recording", "CONFIG_PROC_FS=y, mount -t proc proc /proc", true },
	  .path = "/proc/self/maps" },
	{ { "epoll", "all recording", "CONFIG_EPOLL=y", true }, .call = SYS_epoll_create1 },
	{ { "local sockets", "launching a program", "CONFIG_NET=y, CONFIG_UNIX=y", true },
	  .probe = probe_local_sockets },
	{ { "the BPF JIT", "tracing that disturbs a start little", JIT_REMEDY },
	  NEEDS_PRIVILEGE,
	  kernel_probe_jit },
	{ { "locks without debugging", "system calls and page faults at their real speed",
	    "unset CONFIG_PROVE_LOCKING, CONFIG_LOCK_STAT and CONFIG_DEBUG_LOCK_ALLOC" },
	  .probe = kernel_probe_plain_locks },
	{ { "high-resolution timers", "samples faster than the tick", "CONFIG_HIGH_RES_TIMERS=y" },
	  .probe = probe_fine_timers },
	{ { "block tracepoints", "bytes read and request counts", "CONFIG_BLOCK=y" },
	  NEEDS_BTF,
	  NULL,
	  "block_bio_queue" },
	{ { "BPF cookies", "--allocs count and track by probes", "Linux 5.15 or later" },
	  NEEDS_PRIVILEGE,
	  kernel_probe_cookies },
	{ { "uprobe multi links", "quick removal of probes; no figure depends on it",
	    "a 64-bit Linux 6.10 or later" },
	  NEEDS_PRIVILEGE,
	  kernel_probe_uprobe_multi },
	{ { "dropping caches", "--cold (--cold=files works without)",
	    "a writable /proc/sys/vm/drop_caches" },
	  NEEDS_PRIVILEGE,
	  probe_drop_caches },
	{ { "madvise and fadvise", "--cold=files, and a quick prefetch",
	    "CONFIG_ADVISE_SYSCALLS=y" },
	  .call = SYS_madvise },
	{ { "reading a process's memory", "QML files and lines, and Vulkan's frames",
	    "CONFIG_CROSS_MEMORY_ATTACH=y" },
	  .call = SYS_process_vm_readv },
	{ { "smaps and pagemap", "PSS, swap, mappings and the resident heap",
	    "CONFIG_PROC_PAGE_MONITOR=y" },
	  .path = "/proc/self/smaps" },
	{ { "the kernel's symbols", "what the kernel waits for, waits for MMC, and decompression",
	    "CONFIG_KALLSYMS=y, sysctl kernel.kptr_restrict=1" },
	  NEEDS_PRIVILEGE,
	  probe_kernel_names },
	{ { "I/O accounting", "noticing a --prefetch of files that were in memory already",
	    "CONFIG_TASKSTATS=y, CONFIG_TASK_XACCT=y, CONFIG_TASK_IO_ACCOUNTING=y" },
	  .path = "/proc/self/io" },
	{ { "inotify", "noticing at once that an awaited program is replaced",
	    "CONFIG_INOTIFY_USER=y" },
	  .call = SYS_inotify_init1 },
	{ { "signalfd", "ending a program promptly; no figure depends on it", "CONFIG_SIGNALFD=y" },
	  .call = SYS_signalfd4 },
	{ { "pidfd", "--follow and --pid", "Linux 5.3 or later" }, .call = SYS_pidfd_open },
	{ { "memfd", "less memory for loading BPF; no figure depends on it",
	    "CONFIG_MEMFD_CREATE=y, which CONFIG_TMPFS=y brings" },
	  .call = SYS_memfd_create },
};

static enum feature_state try_row(const struct row *row, const struct btf *btf)
{
	int r = btf ? 0 : -ENOENT;

	if ((row->needs == NEEDS_PRIVILEGE && probe_privilege() < 0) ||
	    (row->needs == NEEDS_BTF && !btf))
		return FEATURE_UNKNOWN;
	if (row->probe)
		r = row->probe();
	else if (row->tracepoint)
		r = kernel_tracepoint_arguments(btf, row->tracepoint);
	else if (row->is_unfit)
		r = row->is_unfit(btf) ? -EOPNOTSUPP : 0;
	else if (row->path)
		r = access(row->path, F_OK);
	else if (row->call)
		r = probe_call(row->call);
	return r < 0 ? FEATURE_MISSING : FEATURE_PRESENT;
}

void features_probe(const char *btf_path, struct features *features)
{
	kernel_quiet_libbpf();

	struct btf *btf = kernel_load_btf(btf_path);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		array_push(&features->list, rows[i].feature)->state = try_row(&rows[i], btf);
	btf__free(btf);
}
