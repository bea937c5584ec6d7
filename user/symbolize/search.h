/* Finding the files that have a module's build id. */
#pragma once

#include "symbolize/debug_file.h"
#include "symbolize/symbolize.h"

struct search;

/* Every one has the module's build id. */
struct module_files {
	ARRAY(struct debug_file *) files;
	Dwarf *dwarf;		   /* of the last of them, or NULL */
	struct debug_file *shared; /* the dwz file that `dwarf` needs */
};

/* Warnings go to `rec`, the last ones when the search is freed. */
struct search *search_new(struct recording *rec, const struct symbol_sources *sources);
void search_free(struct search *search);
DEFINE_CLEANUP(search)

/* Goes on until it has DWARF. `path` and `build_id` are a recording's, and may be any text. */
struct module_files search_module(struct search *search, const char *path, const char *build_id);
void module_files_clear(struct module_files *found);
