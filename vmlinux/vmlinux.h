/*
 * The kernel types that the BPF programs read, with only the fields used. libbpf finds each
 * field's real offset and size at load time (CO-RE), so this one header serves every kernel and
 * architecture. A name with ___suffix is the same type as another kernel release declares it.
 */
#pragma once

typedef unsigned char __u8;
typedef unsigned short __u16;
typedef unsigned int __u32;
typedef unsigned long long __u64;
typedef short __s16;
typedef int __s32;
typedef long long __s64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;
typedef _Bool bool;

#define true 1
#define false 0

enum bpf_map_type {
	BPF_MAP_TYPE_HASH = 1,
	BPF_MAP_TYPE_ARRAY = 2,
	BPF_MAP_TYPE_PROG_ARRAY = 3,
	BPF_MAP_TYPE_PERCPU_ARRAY = 6,
	BPF_MAP_TYPE_LRU_HASH = 9,
	BPF_MAP_TYPE_STACK = 23,
	BPF_MAP_TYPE_RINGBUF = 27,
};

enum {
	BPF_ANY = 0,
	BPF_NOEXIST = 1,
	BPF_F_MMAPABLE = 1 << 10,
	BPF_RB_NO_WAKEUP = 1,
	BPF_RB_FORCE_WAKEUP = 2,
	BPF_RB_AVAIL_DATA = 0,
};

#define TASK_UNINTERRUPTIBLE 0x2
#define TASK_STOPPED 0x4
#define TASK_TRACED 0x8
#define TASK_DEAD 0x80
#define TASK_NOLOAD 0x400
#define TASK_RTLOCK_WAIT 0x1000
#define TASK_FROZEN 0x8000
#define JOBCTL_TRAP_FREEZE (1 << 23)
#define PF_IO_WORKER 0x00000010
#define PF_FROZEN 0x00010000
#define PF_KTHREAD 0x00200000
#define VM_LOCKED 0x2000
#define VM_LOCKONFAULT 0x80000
#define MAP_LOCKED 0x2000
#define MAP_POPULATE 0x8000
#define MADV_POPULATE_READ 22
#define MADV_POPULATE_WRITE 23
#define TIMER_SOFTIRQ 1
#define NET_RX_SOFTIRQ 3
#define REQ_OP_MASK 0xff
#define REQ_OP_READ 0
#define REQ_OP_WRITE 1
#define REQ_META (1 << 12)
#define PG_LOCKED 0
#define ENOENT 2
#define AT_FDCWD (-100)
#define S_IFMT 0170000
#define S_IFREG 0100000
#define S_IFBLK 0060000
#define S_IFDIR 0040000
#define S_IFCHR 0020000
#define S_IFIFO 0010000
#define S_IFSOCK 0140000
#define AF_UNIX 1
#define AF_INET 2
#define AF_INET6 10

enum pageflags {
	PG_head,
};

enum {
	MM_FILEPAGES = 0,
	MM_ANONPAGES = 1,
	MM_SHMEMPAGES = 3,
	NR_MM_COUNTERS = 4,
};

struct bpf_raw_tracepoint_args {
	__u64 args[0];
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

typedef struct {
	int counter;
} atomic_t;

struct list_head {
	struct list_head *next;
};

struct ns_common {
	unsigned int inum;
};

struct pid_namespace {
	struct ns_common ns;
};

struct upid {
	int nr;
	struct pid_namespace *ns;
};

struct pid {
	unsigned int level;
	struct upid numbers[1];
};

struct qstr {
	const unsigned char *name;
};

struct hlist_node {
	struct hlist_node *next;
};

struct hlist_head {
	struct hlist_node *first;
};

struct lockref {
	int count;
};

struct dentry {
	struct dentry *d_parent;
	struct qstr d_name;
	struct inode *d_inode;
	struct lockref d_lockref;
	struct hlist_node d_alias;
};

struct dentry___6_12 {
	union {
		struct hlist_node d_alias;
	} d_u;
};

struct path {
	struct dentry *dentry;
};

struct super_block {
	__u32 s_dev;
	unsigned long s_magic;
};

struct address_space {
	struct inode *host;
};

struct inode {
	unsigned short i_mode;
	struct super_block *i_sb;
	struct address_space *i_mapping;
	unsigned long i_ino;
	unsigned int i_nlink;
	long long i_size;
	struct hlist_head i_dentry;
	__u32 i_generation;
};

struct file {
	struct path f_path;
	struct inode *f_inode;
	struct address_space *f_mapping;
	unsigned int f_flags;
	void *private_data;
};

struct socket {
	struct sock *sk;
};

/* A struct sock starts with it. */
struct sock_common {
	unsigned short skc_family;
	__be16 skc_dport;
};

struct sockaddr_un {
	unsigned short sun_family;
};

struct unix_address {
	int len;
	struct sockaddr_un name[0];
};

struct unix_sock {
	struct unix_address *addr;
	struct sock *peer;
};

struct fdtable {
	unsigned int max_fds;
	struct file **fd;
};

struct files_struct {
	struct fdtable *fdt;
};

struct fs_struct {
	struct path pwd;
};

struct nameidata {
	struct path path;
	struct filename *name;
	int dfd;
};

struct page {
	struct address_space *mapping;
	unsigned long index;
	unsigned char compound_order;
};

struct folio {
	unsigned long index;
	unsigned char _folio_order;
};

struct wait_queue_entry {
	void *private;
	struct list_head entry;
};

/* It starts with the address of the page. */
struct wait_page_queue {
	struct wait_queue_entry wait;
};

struct vm_area_struct {
	unsigned long vm_end;
};

struct linux_binprm {
	struct vm_area_struct *vma;
	struct file *file;
	const char *filename;
};

struct percpu_counter {
	__s64 count;
	__s32 *counters;
};

struct mm_struct {
	unsigned long hiwater_rss;
	unsigned long total_vm;
	unsigned long stack_vm;
	unsigned long def_flags;
	unsigned long start_brk;
	unsigned long brk;
	unsigned long start_stack;
	unsigned long arg_start;
	unsigned long arg_end;
	unsigned long env_end;
};

struct mm_struct___6_2 {
	struct percpu_counter rss_stat[NR_MM_COUNTERS];
};

/* Its one member is an array of NR_MM_COUNTERS longs. */
struct mm_rss_stat {
	int unused;
};

struct mm_struct___6_1 {
	struct mm_rss_stat rss_stat;
};

struct signal_struct {
	atomic_t live;
	struct list_head thread_head;
	int group_exit_code;
	unsigned long min_flt;
	unsigned long maj_flt;
};

struct sched_entity {
	__u64 sum_exec_runtime;
};

struct uprobe_task {
	unsigned long vaddr;
	struct uprobe *active_uprobe;
};

/* These three are 32-bit ARM's. */
struct unwind_idx {
	unsigned long insn;
};

struct cpu_context_save {
	__u32 r4;
};

struct thread_info {
	struct cpu_context_save cpu_context;
};

struct task_struct {
	struct thread_info thread_info;
	unsigned int __state;
	void *stack;
	unsigned int flags;
	struct mm_struct *mm;
	int on_rq;
	struct sched_entity se;
	int *clear_child_tid;
	int exit_code;
	unsigned long jobctl;
	unsigned int in_iowait : 1;
	int pid;
	int tgid;
	struct task_struct *real_parent;
	struct task_struct *group_leader;
	struct pid *thread_pid;
	struct list_head thread_node;
	unsigned long min_flt;
	unsigned long maj_flt;
	char comm[16];
	struct signal_struct *signal;
	struct bio_list *bio_list;
	struct nameidata *nameidata;
	unsigned int ptrace;
	struct uprobe_task *utask;
	struct fs_struct *fs;
	struct files_struct *files;
};

struct task_struct___5_13 {
	long state;
};

struct task_rss_stat {
	int count[NR_MM_COUNTERS];
};

struct task_struct___6_1 {
	struct task_rss_stat rss_stat;
};

struct bvec_iter {
	unsigned int bi_size;
};

struct bio_vec {
	struct page *bv_page;
};

struct bio {
	unsigned int bi_opf;
	struct bvec_iter bi_iter;
	void *bi_private;
	struct bio_vec *bi_io_vec;
};

/* It starts with the address of a kiocb. */
struct iomap_dio_simple {
	struct bio bio;
};

struct request {
	struct bio *bio;
};

struct bpf_array {
	void *pptrs[1];
};

#pragma clang attribute pop
