/*
 * Each unit that holds an address is walked once. dwarf_getscopes() would walk it for each address,
 * and dwarf_addrdie() needs .debug_aranges, which clang does not write.
 */
#include "symbolize/places.h"

#include <dwarf.h>

#define MAX_NESTING 512

struct walk {
	struct place *places, *end;
	Dwarf_Die unit;
	const char *folder;
	ARRAY(struct place *) claimed; /* by this unit */
	/* The linker moves the code that it drops to address 0, with its lines. */
	uint64_t dropped_end;
};

static struct place *first_from(const struct walk *walk, uint64_t address)
{
	return walk->places +
	       bisect(i, 0, walk->end - walk->places, walk->places[i].address < address);
}

static const char *text_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static bool number_of(Dwarf_Die *die, unsigned int name, Dwarf_Word *number)
{
	Dwarf_Attribute attribute;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), number) == 0;
}

static void note_call(struct walk *walk, Dwarf_Die *inlined, struct place_level *caller)
{
	Dwarf_Word file, line;
	Dwarf_Files *files;

	if (number_of(inlined, DW_AT_call_file, &file) &&
	    number_of(inlined, DW_AT_call_line, &line) &&
	    dwarf_getsrcfiles(&walk->unit, &files, NULL) == 0) {
		caller->file = dwarf_filesrc(files, file, NULL, NULL);
		caller->line = line;
	}
}

/* `caller` is NULL for a real function. Of several that claim an address, the first has it. */
static void enter(struct walk *walk, Dwarf_Die *die, const void *caller, struct place *place)
{
	if (place->innermost != caller)
		return;
	place->innermost = die->addr;
	if (place->cut)
		return;
	if (caller)
		note_call(walk, die, &place->levels.items[place->levels.count - 1]);
	else
		array_push(&walk->claimed, place);
	place->cut = place->levels.count == PLACE_MAX_LEVELS;
	if (place->cut)
		return;

	const char *name =
		text_of(die, DW_AT_linkage_name) ?: text_of(die, DW_AT_MIPS_linkage_name);

	array_push(&place->levels,
		   (struct place_level){ name ?: text_of(die, DW_AT_name), walk->folder });
}

/* Returns whether it holds any of the addresses. Enters them, unless it is the unit. */
static bool cover(struct walk *walk, Dwarf_Die *die, const void *caller)
{
	Dwarf_Addr base, start, end;
	bool holds = false;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;) {
		if (start <= 1) {
			walk->dropped_end = MAX(walk->dropped_end, end);
			continue;
		}
		for (struct place *place = first_from(walk, start);
		     place < walk->end && place->address < end; place++) {
			if (die == &walk->unit)
				return true;
			holds = true;
			enter(walk, die, caller, place);
		}
	}
	return holds;
}

/* A function can be defined anywhere, such as in a class inside another function. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by MAX_NESTING */
static void visit_children(struct walk *walk, Dwarf_Die *parent, const void *function, int nesting)
{
	Dwarf_Die die;

	if (nesting == MAX_NESTING || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		const void *inner = function;

		if (tag == DW_TAG_subprogram)
			inner = cover(walk, &die, NULL) ? die.addr : NULL;
		else if (tag == DW_TAG_inlined_subroutine)
			inner = function && cover(walk, &die, function) ? die.addr : NULL;
		visit_children(walk, &die, inner, nesting + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static void note_line(struct walk *walk, struct place *place)
{
	struct place_level *level = &place->levels.items[place->levels.count - 1];
	Dwarf_Line *line = dwarf_getsrc_die(&walk->unit, place->address);
	int number;

	if (place->cut || place->address < walk->dropped_end || !line ||
	    dwarf_lineno(line, &number) != 0)
		return;
	level->file = dwarf_linesrc(line, NULL, NULL);
	level->line = MAX(number, 0);
}

void places_describe(Dwarf *dwarf, struct place *places, size_t count)
{
	struct walk walk = { places, places + count };
	uint8_t type;

	/* Asked for a split unit's other half, libdw would look for .dwo files on this machine. */
	for (Dwarf_CU *unit = NULL;
	     dwarf_get_units(dwarf, unit, &unit, NULL, &type, &walk.unit, NULL) == 0;) {
		walk.claimed.count = 0;
		walk.dropped_end = 0;
		if (type != DW_UT_compile || !cover(&walk, &walk.unit, NULL))
			continue;
		walk.folder = text_of(&walk.unit, DW_AT_comp_dir);
		visit_children(&walk, &walk.unit, NULL, 0);
		array_for_each(place, &walk.claimed)
			note_line(&walk, *place);
	}
	array_free(&walk.claimed);
}
