/* A kernel's host stub has the kernel's symbol, which names a kernel that never loaded. */
#include "recorder/run.h"

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

static const char *find_in(Elf *elf, Elf_Scn *section, uint64_t address)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    if (!gelf_getshdr(section, &header) ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
        return NULL;
    Elf_Data *data = elf_getdata(section, NULL);
    for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value == address)
            return elf_strptr(elf, header.sh_link, symbol.st_name);
    return NULL;
}

char *occplan_function_at(const char *path, uint64_t address)
{
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return NULL;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    const char *found = NULL;
    for (Elf_Scn *section = NULL; elf && !found && (section = elf_nextscn(elf, section));)
        found = find_in(elf, section, address);
    char *symbol = g_strdup(found);
    elf_end(elf);
    close(file);
    return symbol;
}
