/*
 * Gives each side-band record to its image. An exec maps its program and the dynamic linker before
 * the kernel reports it, so an image's mappings start at the side band's own record of the exec.
 */
#include "capture/process/tree.h"

#include "base/alloc.h"
#include "base/text.h"

struct claim {
	struct tree *tree;
	ARRAY(uint32_t) mid_exec; /* processes whose next image has not been reported yet */
};

const struct mapping *image_find_mapping(const struct image *image, uint64_t address,
					 uint64_t time_ns)
{
	for (; image; time_ns = MIN(time_ns, image->start_ns), image = image->origin) {
		for (size_t i = image->mappings.count; i-- > 0;) {
			const struct mapping *mapping = &image->mappings.items[i];

			if (address >= mapping->start && address < mapping->end &&
			    mapping->time_ns <= time_ns)
				return mapping;
		}
	}
	return NULL;
}

static bool claim_exec(void *context, const struct sideband_record *record)
{
	struct tree *tree = context;

	if (record->path)
		return false;
	array_for_each(item, &tree->images) {
		struct image *image = *item;

		if (image->local_pid == record->local_pid && !image->origin &&
		    image->start_ns >= record->time_ns) {
			image->space_ns = MAX(image->space_ns, record->time_ns);
			return true;
		}
	}
	return false;
}

static struct image *owner_of(const struct tree *tree, const struct sideband_record *record)
{
	for (size_t i = tree->images.count; i-- > 0;) {
		struct image *image = tree->images.items[i];

		if (image->local_pid == record->local_pid &&
		    (image->space_ns ?: image->start_ns) <= record->time_ns)
			return !image->exit_ns || record->time_ns <= image->exit_ns ? image : NULL;
	}
	return NULL;
}

static bool covers_a_file(const struct image *image, const struct mapping *new)
{
	for (; image; image = image->origin)
		array_for_each(old, &image->mappings)
			if (old->file && old->start < new->end &&new->start < old->end)
				return true;
	return false;
}

/*
 * A process that has ended no longer shows its root. But if its program was foreseen, the path that
 * it has for us ends in the one that it has for itself, and the rest is that root.
 */
static struct file *open_in_lost_root(struct files *files, const char *exe,
				      const struct sideband_record *record)
{
	for (size_t i = 0; record->inode && exe[0] == '/' && i < files->all.count; i++) {
		const char *known = files->all.items[i]->path;
		int root_length = (int)strlen(known) - (int)strlen(exe);

		if (root_length <= 0 || !streq(known + root_length, exe))
			continue;

		auto_free char *path = xasprintf("%.*s%s", root_length, known, record->path);
		struct sideband_record outside = *record;

		outside.path = path;

		struct file *file = files_open_mapped(files, &outside);

		if (file)
			return file;
	}
	return NULL;
}

void tree_add_mapping(struct tree *tree, struct image *image, const struct sideband_record *record)
{
	struct mapping mapping = { record->time_ns, record->start, record->end, record->offset,
				   files_open_mapped(tree->files, record) };
	struct rec_image *recorded = &tree->rec->images.items[image->id];
	bool is_exe = !image->origin && !image->mappings.count && record->time_ns < image->start_ns;

	if (is_exe)
		recorded->exe = recording_string(tree->rec, record->path);
	if (!mapping.file)
		mapping.file = open_in_lost_root(tree->files,
						 recording_text(tree->rec, recorded->exe), record);
	if (is_exe)
		image->exe = mapping.file;
	else if (!mapping.file && !covers_a_file(image, &mapping))
		return; /* a JIT makes thousands, and they say no more than no mapping does */
	array_push(&image->mappings, mapping);
	if (mapping.file)
		tree->on_mapping(tree->context, image, &mapping);
}

static bool claim_mapping(void *context, const struct sideband_record *record)
{
	struct claim *claim = context;
	struct image *image = owner_of(claim->tree, record);

	if (!image)
		return false;
	array_for_each(pid, &claim->mid_exec)
		if (*pid == record->local_pid)
			return false;
	if (!record->path) {
		array_push(&claim->mid_exec, record->local_pid);
		return false;
	}
	tree_add_mapping(claim->tree, image, record);
	return true;
}

void tree_claim_mappings(struct tree *tree, struct sideband *sideband)
{
	struct claim claim = { .tree = tree };

	sideband_read(sideband);
	sideband_offer(sideband, claim_exec, tree);
	sideband_offer(sideband, claim_mapping, &claim);
	array_free(&claim.mid_exec);

	/* A copy can be reported before its origin's program was. */
	array_for_each(item, &tree->images)
		if ((*item)->origin)
			tree->rec->images.items[(*item)->id].exe =
				tree->rec->images.items[(*item)->origin->id].exe;
}
