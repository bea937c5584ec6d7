/*
 * Takes features of the kernel away from the tool. LACKING lists them, with spaces around each:
 * system calls, which a seccomp filter then fails with ENOSYS; the last names of files in /proc;
 * "jit"; "long-jit", that for long programs; and "plain-locks", without which /proc/lockdep exists.
 */
#undef _FILE_OFFSET_BITS
#include <dlfcn.h>
#include <errno.h>
#include <linux/bpf.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define REAL(function) ((typeof(&(function)))dlsym(RTLD_NEXT, #function))

int access(const char *path, int mode);
int stat64(const char *path, void *info);
int open64(const char *path, int flags, ...);
int openat64(int folder, const char *path, int flags, ...);
int bpf_obj_get_info_by_fd(int fd, void *info, unsigned int *size);

static bool lacks(const char *name)
{
	char word[300];

	snprintf(word, sizeof(word), " %s ", name);
	return strstr(getenv("LACKING") ?: "", word);
}

/* The tool also opens such files from a process's folder. */
static const char *shown(const char *path)
{
	bool in_proc = path[0] != '/' || strncmp(path, "/proc/", 6) == 0;

	if (strcmp(path, "/proc/lockdep") == 0 && lacks("plain-locks"))
		return "/proc/version";
	return in_proc && lacks(basename(path)) ? "/proc/self/missing" : path;
}

int access(const char *path, int mode)
{
	return REAL(access)(shown(path), mode);
}

int stat64(const char *path, void *info)
{
	return REAL(stat64)(shown(path), info);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): reserved names */
FILE *fopen64(const char *path, const char *mode)
{
	return REAL(fopen64)(shown(path), mode);
}

#define MODE_AFTER(flags)                      \
	({                                     \
		va_list rest;                  \
		va_start(rest, flags);         \
		int mode_ = va_arg(rest, int); \
		va_end(rest);                  \
		mode_;                         \
	})

int open64(const char *path, int flags, ...)
{
	return REAL(open64)(shown(path), flags, MODE_AFTER(flags));
}

int openat64(int folder, const char *path, int flags, ...)
{
	return REAL(openat64)(folder, shown(path), flags, MODE_AFTER(flags));
}

int bpf_obj_get_info_by_fd(int fd, void *info, unsigned int *size)
{
	bool is_program = *size == sizeof(struct bpf_prog_info);
	int r = REAL(bpf_obj_get_info_by_fd)(fd, info, size);

	if (is_program &&
	    (lacks("jit") ||
	     (lacks("long-jit") && ((struct bpf_prog_info *)info)->xlated_prog_len > 4096)))
		((struct bpf_prog_info *)info)->jited_prog_len = 0;
	return r;
}

static void refuse(unsigned int number)
{
	struct sock_filter code[] = {
		BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
		BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
		BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
	};
	const struct sock_fprog filter = { sizeof(code) / sizeof(*code), code };

	if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) < 0)
		abort();
}

__attribute__((constructor)) static void begin(void)
{
	static const struct {
		const char *name;
		unsigned int number;
	} calls[] = {
		{ "epoll", SYS_epoll_create1 },
		{ "inotify", SYS_inotify_init1 },
		{ "madvise", SYS_madvise },
		{ "memfd", SYS_memfd_create },
		{ "pidfd", SYS_pidfd_open },
		{ "signalfd", SYS_signalfd4 },
		{ "process_vm_readv", SYS_process_vm_readv },
	};

	unsetenv("LD_PRELOAD");
	for (size_t i = 0; i < sizeof(calls) / sizeof(*calls); i++)
		if (lacks(calls[i].name))
			refuse(calls[i].number);
}
