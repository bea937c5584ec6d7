/* Counts allocator calls from main() to the end mark, and samples their stacks. */
#include "alloc.h"

struct alloc_site alloc_sites[ALLOC_SITES] = {};

SEC("uprobe")
int on_alloc(void *ctx)
{
	__u32 tid = current_tid();
	struct alloc_counts *counts = counts_of(tid);

	if (!counts)
		return 0;
	count_work(WORK_PROBE_HITS, 1);

	__u32 index = bpf_get_attach_cookie(ctx) % ALLOC_SITES;
	const struct alloc_site *site = &alloc_sites[index];
	struct registers registers;

	load_registers(ctx, &registers);
	if (is_outermost(&counts->last, &registers, site, index))
		count_call(ctx, tid, counts, &registers, site);
	return 0;
}
