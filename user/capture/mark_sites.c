#include "capture/mark_sites.h"

#include <fnmatch.h>

#include "base/text.h"
#include "binary/demangle.h"
#include "binary/main_finder.h"

/* A toolkit's function that runs when a frame has been drawn. */
static const struct frame_mark {
	const char *library_pattern;
	const char *symbol;
	const char *symbol_pattern; /* for a build with a namespace */
} frame_marks[] = {
	{ "libQt[56]Quick*", "_ZN12QQuickWindow12frameSwappedEv",
	  "_ZN*12QQuickWindow12frameSwappedEv" },
};

const char *const *mark_sites_frame_libraries(void)
{
	static const char *const names[] = { "libQt5Quick.so.5", "libQt6Quick.so.6", NULL };

	return names;
}

static void add_site(struct offsets *sites, struct elf_file *elf, const struct elf_symbol *symbol)
{
	uint64_t offset;

	sites->thumb |= symbol->thumb;
	if (symbol->thumb || symbol->indirect || !elf_file_offset_of(elf, symbol->address, &offset))
		return;
	array_for_each(known, &sites->list)
		if (*known == offset)
			return;
	array_push(&sites->list, offset);
}

const struct offsets *mark_sites_main(struct file *file)
{
	struct elf_symbol symbol;

	if (!file->main.looked && file_elf(file)) {
		file->main.looked = true;
		if (elf_find_main(file->elf, &symbol))
			add_site(&file->main, file->elf, &symbol);
	}
	return &file->main;
}

static bool matches_pattern(const char *symbol, const char *pattern)
{
	return fnmatch(pattern, symbol, 0) == 0;
}

/* Takes the function called `name`; failing that, each one that `matches` `spelling`. */
static void add_functions(struct file *file, const char *name, const char *spelling,
			  bool (*matches)(const char *symbol, const char *spelling))
{
	struct elf_symbol symbol;
	size_t count = 0;

	if (!file_elf(file))
		return;
	if (elf_file_find_symbol(file->elf, name, &symbol)) {
		add_site(&file->end, file->elf, &symbol);
		return;
	}

	const struct elf_symbol *symbols = elf_file_symbols(file->elf, &count);

	for (size_t i = 0; i < count; i++)
		if (matches(symbols[i].name, spelling))
			add_site(&file->end, file->elf, &symbols[i]);
}

bool mark_sites_file_is_named(struct file *file, const char *name)
{
	const char *own = path_name(file->path);

	if (strchr(name, '/'))
		return streq(file->path, name) || path_leads_to(name, &file->info);
	return starts_with(own, name) && (!own[strlen(name)] || own[strlen(name)] == '.');
}

void mark_sites_end(struct file *file, const struct end_mark *end, bool is_program)
{
	if (file->end.looked)
		return;
	file->end.looked = true;
	if (end->until == REC_UNTIL_SYMBOL &&
	    (!end->file || mark_sites_file_is_named(file, end->file)))
		add_functions(file, end->symbol, end->symbol, symbol_matches);
	for (size_t i = 0; end->until == REC_UNTIL_FRAME && i < ARRAY_SIZE(frame_marks); i++) {
		const struct frame_mark *mark = &frame_marks[i];

		if (is_program || matches_pattern(path_name(file->path), mark->library_pattern))
			add_functions(file, mark->symbol, mark->symbol_pattern, matches_pattern);
	}
}
