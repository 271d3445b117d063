/* libelf, with the checks that it leaves out: it takes a truncated file for one without sections.
 */
#include "readers/binaries/binary.h"

occplan_status occplan_elf_open(bytes input, elf_file *file, occplan_error *error)
{
    elf_version(EV_CURRENT);
    if (!starts_with(input, ELFMAG) || input.length < sizeof(Elf64_Ehdr))
        return BAD_INPUT(error, "the ELF header is missing or cut off");
    if (input.data[EI_DATA] != ELFDATA2LSB)
        return BAD_INPUT(error, "is not a little-endian ELF file");
    /* Members of an archive are aligned to two bytes only. */
    if ((uintptr_t)input.data % 8)
        input.data = file->copy = g_memdup2(input.data, input.length);
    file->whole = input;
    file->elf = elf_memory((char *)input.data, input.length);
    if (!file->elf || !gelf_getehdr(file->elf, &file->header) ||
        elf_getshdrnum(file->elf, &file->section_count) != 0)
        return BAD_INPUT(error, "corrupt ELF header: %s", elf_errmsg(-1));
    const GElf_Ehdr *header = &file->header;
    if (!file->section_count ||
        !holds(input, header->e_shoff, file->section_count * header->e_shentsize) ||
        !holds(input, header->e_phoff, (uint64_t)header->e_phnum * header->e_phentsize))
        return BAD_INPUT(error,
                         "truncated or corrupt: the ELF tables are missing from its %zu bytes",
                         input.length);
    if (elf_getshdrstrndx(file->elf, &file->names) != 0)
        return BAD_INPUT(error, "corrupt ELF section names: %s", elf_errmsg(-1));
    return OCCPLAN_OK;
}

void occplan_elf_close(elf_file *file)
{
    elf_end(file->elf);
    g_free(file->copy);
}

/* libelf would unpack a compressed table, to whatever size it claims. */
const char *occplan_elf_string(const elf_file *file, size_t table, size_t offset)
{
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(file->elf, table), &header) || header.sh_flags & SHF_COMPRESSED)
        return NULL;
    return elf_strptr(file->elf, table, offset);
}

occplan_status occplan_elf_section(const elf_file *file, size_t index, elf_section *section,
                                   occplan_error *error)
{
    if (!gelf_getshdr(elf_getscn(file->elf, index), &section->header) ||
        !(section->name = occplan_elf_string(file, file->names, section->header.sh_name)))
        return BAD_INPUT(error, "ELF section %zu is corrupt", index);
    return OCCPLAN_OK;
}

occplan_status occplan_elf_content(const elf_file *file, const elf_section *section, bytes *content,
                                   occplan_error *error)
{
    if (section->header.sh_type == SHT_NOBITS ||
        !holds(file->whole, section->header.sh_offset, section->header.sh_size))
        return BAD_INPUT(error, "truncated or corrupt: section %.80s is not in the file",
                         section->name);
    *content = slice(file->whole, section->header.sh_offset, section->header.sh_size);
    return OCCPLAN_OK;
}
