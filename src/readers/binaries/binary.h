/* Readers of compiled code. Their errors name the place inside the input, but not the input. */
#ifndef OCCPLAN_READERS_BINARIES_BINARY_H
#define OCCPLAN_READERS_BINARIES_BINARY_H

#include "readers/cursor.h"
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

/* The same, in the format "tile", for a list that wants PTX. The bytecode is portable: `sm` is only
 * what its fatbin says. */
occplan_status occplan_read_tile_ir(occplan_kernels *kernels, bytes input, uint64_t sm,
                                    occplan_error *error);

/* One or more, with padding between them. Messages count bytes from `start`. */
occplan_status occplan_read_fatbins(occplan_kernels *kernels, bytes input, uint64_t start,
                                    occplan_error *error);

/* Of what begins as a fatbin does; else 0. */
uint64_t occplan_fatbin_size(bytes head);

enum {
    BINARY_HEAD = 4096 /* tells what a file is */
};

typedef enum {
    LINKED_FATBINS,
    UNLINKED_FATBINS,
    FATBIN_SECTIONS
} fatbin_section;

static inline const char *fatbin_section_name(fatbin_section section)
{
    return section == LINKED_FATBINS ? ".nv_fatbin" : "__nv_relfatbin";
}

/* As every host that CUDA supports has them, unless they were stripped. */
static inline bool has_elf_sections(bytes head)
{
    return starts_with(head, ELFMAG "\2\1") && number_at(head, offsetof(Elf64_Ehdr, e_shoff), 8);
}

/* A cubin, a fatbin, a host file or an archive of those, which need not have device code. */
bool occplan_is_binary(bytes head);
occplan_status occplan_read_binary(occplan_kernels *kernels, cursor *input, occplan_error *error);

/* Turns the list's `unknown_kind`, if it has one, into a finding. */
void occplan_note_unknown_kind(occplan_kernels *kernels);

/* A folder, or one kernel's .json or .cubin from Triton's cache. */
bool occplan_is_triton_cache(const char *path);
bool occplan_is_named_as_triton_metadata(const char *path);
/* One of the .json, .cubin and .ptx that Triton writes for a kernel. */
bool occplan_is_triton_part(const char *path);
/* From its .json or its .cubin. Other JSON adds nothing. */
occplan_status occplan_read_triton_kernel(occplan_kernels *kernels, const char *path,
                                          occplan_error *error);

#endif
