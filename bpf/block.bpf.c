/* Reads from block devices. Only block_bio_queue runs in the thread that asked for them. */
#include "kernel.h"

SEC("raw_tp/block_bio_queue")
int on_bio(struct bpf_raw_tracepoint_args *ctx)
{
	if (!control.timeline || !find_thread(current_tid()))
		return 0;

	struct task_struct *task = current_task();
	struct bio *bio = (void *)ctx->args[0];

	/* Before 5.11 and 5.10.137 the queue came first. */
	if (config.bio_is_second)
		bio = (void *)*(volatile __u64 *)&ctx->args[1];
	/* With a bio_list, a stacked device is passing on a read that was counted already. */
	if ((READ(bio, bi_opf) & REQ_OP_MASK) != REQ_OP_READ || READ(task, bio_list))
		return 0;

	struct event event = new_event(EVENT_READ, current_tid());

	event.value = READ(bio, bi_iter.bi_size);
	send(&event, sizeof(event), LOSS_READS);
	return 0;
}
