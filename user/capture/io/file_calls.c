#include "capture/io/file_calls.h"

#include <string.h>
#include <sys/syscall.h>

/* clang-format off */
static const __u8 kinds[MAX_SYSCALLS] = {
	[SYS_read] = CALL_DESCRIPTOR,		[SYS_pread64] = CALL_DESCRIPTOR,
	[SYS_readv] = CALL_DESCRIPTOR,		[SYS_preadv] = CALL_DESCRIPTOR,
	[SYS_preadv2] = CALL_DESCRIPTOR,	[SYS_readahead] = CALL_DESCRIPTOR,
	[SYS_getdents64] = CALL_DESCRIPTOR,	[SYS_lseek] = CALL_DESCRIPTOR,
	[SYS_fsync] = CALL_DESCRIPTOR,		[SYS_fdatasync] = CALL_DESCRIPTOR,
	[SYS_fgetxattr] = CALL_DESCRIPTOR,	[SYS_close] = CALL_DESCRIPTOR,

	[SYS_write] = CALL_WRITE,		[SYS_pwrite64] = CALL_WRITE,
	[SYS_writev] = CALL_WRITE,		[SYS_pwritev] = CALL_WRITE,
	[SYS_pwritev2] = CALL_WRITE,		[SYS_fallocate] = CALL_WRITE,
	[SYS_ftruncate] = CALL_WRITE,

	[SYS_execve] = CALL_PATH,		[SYS_chdir] = CALL_PATH,
	[SYS_statfs] = CALL_PATH,		[SYS_getxattr] = CALL_PATH,
	[SYS_lgetxattr] = CALL_PATH,

	[SYS_openat] = CALL_PATH_AT,		[SYS_openat2] = CALL_PATH_AT,
	[SYS_faccessat] = CALL_PATH_AT,		[SYS_faccessat2] = CALL_PATH_AT,
	[SYS_statx] = CALL_PATH_AT,		[SYS_readlinkat] = CALL_PATH_AT,
	[SYS_execveat] = CALL_PATH_AT,
#ifdef SYS_open
	[SYS_open] = CALL_PATH,			[SYS_access] = CALL_PATH,
	[SYS_stat] = CALL_PATH,			[SYS_lstat] = CALL_PATH,
	[SYS_readlink] = CALL_PATH,		[SYS_getdents] = CALL_DESCRIPTOR,
#endif
#ifdef __arm__
	[SYS_stat64] = CALL_PATH,		[SYS_lstat64] = CALL_PATH,
	[SYS_statfs64] = CALL_PATH,		[SYS_fstatat64] = CALL_PATH_AT,
	[SYS_ftruncate64] = CALL_WRITE,		[SYS_arm_fadvise64_64] = CALL_DESCRIPTOR,
#else
	[SYS_newfstatat] = CALL_PATH_AT,	[SYS_fadvise64] = CALL_DESCRIPTOR,
#endif
};
/* clang-format on */

void file_calls_classify(__u8 calls[MAX_SYSCALLS])
{
	memcpy(calls, kinds, sizeof(kinds));
}
