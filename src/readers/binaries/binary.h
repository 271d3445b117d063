/* Readers of compiled code. Their errors name the place inside the input, but not the input. */
#ifndef OCCPLAN_READERS_BINARIES_BINARY_H
#define OCCPLAN_READERS_BINARIES_BINARY_H

#include "readers/formats.h"

#include <gelf.h>

#define FATBIN_MAGIC "\x50\xed\x55\xba"

/* An ELF file whose section table is all there. */
typedef struct {
    Elf *elf;
    bytes whole;
    GElf_Ehdr header;
    size_t section_count, names;
    void *copy; /* of input that was not aligned */
} elf_file;

typedef struct {
    const char *name;
    GElf_Shdr header;
} elf_section;

occplan_status occplan_elf_open(bytes input, elf_file *file, occplan_error *error);
void occplan_elf_close(elf_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(elf_file, occplan_elf_close)
const char *occplan_elf_string(const elf_file *file, size_t table, size_t offset);
occplan_status occplan_elf_section(const elf_file *file, size_t index, elf_section *section,
                                   occplan_error *error);
occplan_status occplan_elf_content(const elf_file *file, const elf_section *section, bytes *content,
                                   occplan_error *error);

/* `suffix` is that of its target, as far as the container says: "", "a" or "f". */
occplan_status occplan_read_cubin(occplan_kernels *kernels, bytes input, const char *suffix,
                                  occplan_error *error);

/* Adds its kernels to the list's PTX, if that is wanted. */
occplan_status occplan_read_ptx(occplan_kernels *kernels, bytes input, occplan_error *error);

/* One or more, with padding between them. */
occplan_status occplan_read_fatbins(occplan_kernels *kernels, bytes input, occplan_error *error);

/* A folder, or one kernel's .json or .cubin from it. */
bool occplan_is_triton_cache(const char *path);
occplan_status occplan_read_triton_cache(occplan_kernels *kernels, const char *path,
                                         occplan_error *error);

#endif
