#include "binary/alloc_nesting.h"

#include "binary/alloc_inner.h"

/* Room for a C library's malloc. The others take too long to decode, and call through pointers. */
#define MAX_CODE_BYTES (64 << 10)

/* Adds all the allocator's code that `pieces` can lead to. Returns the probes that it can call. */
static uint64_t follow_calls(struct code_graph *graph, const struct alloc_plan *plan,
			     struct code_pieces *pieces)
{
	uint64_t probes = 0;

	for (size_t i = 0; i < pieces->list.count; i++) {
		const struct code_piece *piece = pieces->list.items[i];

		if (!range_has(plan->own_code, piece->range.start))
			continue;
		if (piece->undecoded || piece->computed_call)
			return UINT64_MAX;
		array_for_each(edge, &piece->edges) {
			if (!edge->call)
				continue;
			probes |= alloc_inner_probes_behind(graph, plan, edge->target);
			code_graph_reach(graph, edge->target, pieces);
		}
	}
	return probes;
}

static bool has_computed_jump(const struct code_pieces *pieces, struct elf_range within)
{
	array_for_each(piece, &pieces->list)
		if ((*piece)->computed_jump && range_has(within, (*piece)->range.start))
			return true;
	return false;
}

static bool runs_only_behind_probes(struct elf_file *file, const struct alloc_plan *plan,
				    const struct code_pieces *probed, uint64_t function)
{
	const struct elf_symbol *symbol = elf_file_symbol_at(file, function);

	array_for_each(probe, &plan->probes)
		if (probe->entry == function)
			return true;
	if (symbol && symbol->exported)
		return false;
	array_for_each(piece, &probed->list)
		if (range_has((*piece)->range, function))
			return true;
	return false;
}

/* The probes that the allocator can call with no probed call under way, as when a thread ends. */
static uint64_t find_strays(struct elf_file *file, struct code_graph *graph,
			    const struct alloc_plan *plan)
{
	struct code_pieces probed = { 0 }, others = { 0 };
	struct elf_range function;

	array_for_each(probe, &plan->probes)
		code_graph_reach(graph, probe->entry, &probed);

	bool known = follow_calls(graph, plan, &probed) != UINT64_MAX &&
		     !has_computed_jump(&probed, plan->own_code);

	for (uint64_t at = plan->own_code.start; known && at < plan->own_code.end; at++) {
		if (!elf_file_function_at(file, at, &function))
			continue;
		if (!runs_only_behind_probes(file, plan, &probed, function.start))
			code_graph_reach(graph, function.start, &others);
		at = MAX(at, function.end - 1);
	}

	uint64_t strays = known ? follow_calls(graph, plan, &others) : UINT64_MAX;

	array_free(&probed.list);
	array_free(&others.list);
	return strays;
}

void alloc_nesting_find(struct elf_file *file, struct code_graph *graph, struct alloc_plan *plan)
{
	if (plan->own_code.end - plan->own_code.start > MAX_CODE_BYTES)
		return;

	uint64_t strays = find_strays(file, graph, plan);

	for (size_t i = 0; strays != UINT64_MAX && i < plan->probes.count; i++) {
		struct alloc_probe *probe = &plan->probes.items[i];
		struct code_pieces pieces = { 0 };

		code_graph_reach(graph, probe->entry, &pieces);
		probe->is_leaf = !probe->jumps_to && !follow_calls(graph, plan, &pieces);
		probe->never_stray = !(strays >> i & 1);
		array_free(&pieces.list);
	}
}
