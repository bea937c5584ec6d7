/*
 * What a thread that blocks is waiting for: the object behind the descriptor of its system call,
 * and where that does not explain the wait, the kernel's own stack. Most waits are on a futex or in
 * an event loop, and cost no more than a look at the number of the call.
 */
#include "flash.h"

char kernel_bytes[KERNEL_READ_BYTES] = {};

/* An event loop polls several descriptors, and which of them matters is not known. */
static __always_inline struct file *blocking_file(__u64 registers, enum blocking how)
{
	__u64 first = read_register(registers, config.argument_word);
	__u32 fd = first;

	if (how == BLOCKS_ON_POLLED &&
	    (read_register(registers, config.second_argument_word) != 1 ||
	     bpf_probe_read_user(&fd, sizeof(fd), (void *)first)))
		return NULL;
	return how >= BLOCKS_ON_DESCRIPTOR ? open_file(fd) : NULL;
}

static __always_inline void describe_local_peer(struct wait_event *event, struct sock *sock)
{
	struct unix_sock *own = (void *)sock;

	/* Its type is missing where local sockets are a module. */
	if (!bpf_core_field_exists(own->peer))
		return;

	struct unix_sock *peer = (void *)READ(own, peer);
	struct unix_address *address = READ_POINTER(peer, addr);
	__u64 bytes = READ(address, len) - sizeof(__u16);

	barrier_var(bytes);
	if (bytes <= WAIT_NAME_BYTES &&
	    !bpf_probe_read_kernel(event->name, bytes,
				   (void *)address + bpf_core_field_offset(address->name) +
					   sizeof(__u16)))
		event->name_bytes = bytes;
}

static __always_inline void describe_socket(struct wait_event *event, struct file *file)
{
	struct socket *socket = READ_POINTER(file, private_data);

	if (!bpf_core_field_exists(socket->sk))
		return;

	struct sock *sock = READ_POINTER(socket, sk);
	struct sock_common *common = (void *)sock;
	__u32 family = READ(common, skc_family);

	if (family == AF_UNIX) {
		event->head.detail = OBJECT_LOCAL_SOCKET;
		describe_local_peer(event, sock);
	} else if (family == AF_INET || family == AF_INET6) {
		event->head.detail = OBJECT_NETWORK_SOCKET;
		event->port = READ(common, skc_dport);
	}
}

/* Returns the inode if it has a path. */
static __always_inline struct inode *describe_object(struct wait_event *event, struct file *file,
						     struct dentry *dentry)
{
	struct inode *inode = READ_POINTER(dentry, d_inode);
	bool has_path = READ_POINTER(dentry, d_parent) != dentry;
	__u32 type = inode_type(inode);

	if (type == S_IFSOCK) {
		describe_socket(event, file);
		return NULL;
	}
	if (type == S_IFIFO) {
		event->head.detail = OBJECT_PIPE;
	} else if (type == S_IFCHR || type == S_IFBLK) {
		event->head.detail = OBJECT_DEVICE;
	} else if (has_path || type == S_IFDIR) {
		event->head.detail = OBJECT_FILE;
	} else {
		__s32 bytes = bpf_probe_read_kernel_str(event->name, WAIT_NAME_BYTES,
							READ_POINTER(dentry, d_name.name));

		event->head.detail = OBJECT_ANONYMOUS;
		event->name_bytes = bytes > 0 ? bytes : 0;
	}
	return has_path ? inode : NULL;
}

/* The last job of a switch. The wait takes the time of the switch's event. */
SEC("raw_tp")
int wait_in_tracepoint(void *ctx)
{
	struct thread *thread = find_thread(current_tid());

	if (!thread || thread->is_io_worker)
		return 0;

	struct task_struct *task = current_task();
	__u64 registers = task_registers(task);
	enum blocking how = how_call_blocks(registers);
	bool is_held = thread->off_cpu == OFF_UNINTERRUPTIBLE;

	if (thread->off_cpu == OFF_IO ? how != BLOCKS_ON_WRITE : how == BLOCKS_PLAINLY && !is_held)
		return 0;

	struct file *file = blocking_file(registers, how);
	struct dentry *dentry = file ? READ_POINTER(file, f_path.dentry) : walked_dentry(task);
	struct wait_event event = { .head = { .type = EVENT_WAIT, .tid = current_tid() },
				    .time_ns = thread->gap.known_ns };
	struct inode *inode = dentry ? describe_object(&event, file, dentry) : NULL;
	__u64 bytes = event.name_bytes;

	if (kernel_unwinds_by_tables()) {
		thread->owes_kernel_stack = is_held || how == BLOCKS_SOMEWHERE;
	} else if (is_held || how == BLOCKS_SOMEWHERE) {
		__s32 got = bpf_get_stack(ctx, event.kernel_stack, sizeof(event.kernel_stack), 0);

		bytes = got > 0 ? got : 0;
		event.frames = bytes / sizeof(__u64);
		event.name_bytes = 0;
	}
	event.file = inode ? inode_id(inode) : 0;
	barrier_var(bytes);
	if (bytes > sizeof(event.kernel_stack) || (!bytes && !event.head.detail) ||
	    !send(&event, offsetof(struct wait_event, name) + bytes, LOSS_READS))
		return 0;
	if (how == BLOCKS_ON_WRITE && inode && event.head.detail == OBJECT_FILE)
		name_written_file(ctx, inode, event.file);
	else
		name_file(ctx, inode, event.file);
	return 0;
}

/* Not attached: the tool runs it, for the code that a sleeper's stack returns to. */
SEC("raw_tp")
int read_kernel(struct bpf_raw_tracepoint_args *ctx)
{
	bpf_probe_read_kernel(kernel_bytes, sizeof(kernel_bytes), (void *)ctx->args[0]);
	return 0;
}
