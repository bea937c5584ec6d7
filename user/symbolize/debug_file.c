#include "symbolize/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/text.h"

static char *hexadecimal(const uint8_t *bytes, size_t size)
{
	char *text = xcalloc(size + 1, 2);

	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return text;
}

struct debug_file *debug_file_open(const char *path)
{
	struct stat info;

	/* The size rules out the files of /proc, where reading can consume something. */
	if (stat(path, &info) < 0 || !S_ISREG(info.st_mode) ||
	    info.st_size < (off_t)sizeof(Elf32_Ehdr))
		return NULL;

	auto_drop(debug_file) struct debug_file *file = xnew(struct debug_file);
	const void *id;

	elf_version(EV_CURRENT);
	file->path = xstrdup(path);
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	file->elf = file->fd < 0 ? NULL : elf_begin(file->fd, ELF_C_READ_MMAP, NULL);
	if (!file->elf || elf_kind(file->elf) != ELF_K_ELF)
		return NULL;

	ssize_t size = dwelf_elf_gnu_build_id(file->elf, &id);

	if (size > 0)
		file->build_id = hexadecimal(id, size);
	return take_ptr(file);
}

void debug_file_free(struct debug_file *file)
{
	if (!file)
		return;
	dwarf_end(file->dwarf);
	elf_end(file->elf);
	elf_file_free(file->symbols);
	cleanup_close(&file->fd);
	free(file->build_id);
	free(file->path);
	free(file);
}

/* libdw opens a file with .debug_frame alone too. */
static bool has_units(Elf *elf)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return false;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		GElf_Shdr header;
		const char *name = gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;

		if (name && (streq(name, ".debug_info") || streq(name, ".zdebug_info")))
			return true;
	}
	return false;
}

const char *debug_file_load(struct debug_file *file)
{
	GElf_Ehdr header;

	if (elf_file_open_fd(file->fd, &file->symbols) == 0)
		elf_file_forget_absent_code(file->symbols);
	if (gelf_getehdr(file->elf, &header) && header.e_shoff && !elf_nextscn(file->elf, NULL))
		return "the file is cut short";
	if (!has_units(file->elf))
		return NULL;
	file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);

	Dwarf_CU *unit;

	if (file->dwarf && dwarf_get_units(file->dwarf, NULL, &unit, NULL, NULL, NULL, NULL) == 0)
		return NULL;
	dwarf_end(take_ptr(file->dwarf));
	return "it is damaged, or compressed in a way that this libdw does not know";
}

const char *debug_file_link(const struct debug_file *file)
{
	GElf_Word checksum;
	const char *name = dwelf_elf_gnu_debuglink(file->elf, &checksum);

	return name && *name && !strchr(name, '/') ? name : NULL;
}

const char *debug_file_shared_part(const struct debug_file *file, char **build_id)
{
	const char *path;
	const void *id;
	ssize_t size = dwelf_dwarf_gnu_debugaltlink(file->dwarf, &path, &id);

	if (size <= 0)
		return NULL;
	*build_id = hexadecimal(id, size);
	return path;
}
