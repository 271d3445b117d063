/* Readers of compiled code. Their errors name the place inside the input, but not the input. */
#ifndef OCCPLAN_READERS_BINARY_H
#define OCCPLAN_READERS_BINARY_H

#include "readers/kernels.h"

#include <gelf.h>

typedef struct {
    const uint8_t *data;
    size_t length;
} bytes;

static inline bytes bytes_of(GBytes *content)
{
    return (bytes){g_bytes_get_data(content, NULL), g_bytes_get_size(content)};
}

static inline bool holds(bytes whole, uint64_t offset, uint64_t length)
{
    return offset <= whole.length && length <= whole.length - offset;
}

static inline bytes slice(bytes whole, uint64_t offset, uint64_t length)
{
    return (bytes){whole.data + offset, length};
}

static inline bool starts_with(bytes whole, const char *magic)
{
    return holds(whole, 0, strlen(magic)) && memcmp(whole.data, magic, strlen(magic)) == 0;
}

/* Little-endian, and 0 past the end. */
static inline uint64_t number_at(bytes whole, uint64_t offset, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size && holds(whole, offset, size); i++)
        value |= (uint64_t)whole.data[offset + i] << 8 * i;
    return value;
}

#define FATBIN_MAGIC "\x50\xed\x55\xba"

/* A file without reading it into the heap, where it is one that can be mapped. */
occplan_status occplan_map_file(const char *path, GBytes **content, occplan_error *error);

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

bool occplan_is_binary(bytes input);
occplan_status occplan_read_binary(occplan_kernels *kernels, bytes input, occplan_error *error);
occplan_status occplan_read_cubin(occplan_kernels *kernels, bytes input, occplan_error *error);

/* One or more, with padding between them. */
occplan_status occplan_read_fatbins(occplan_kernels *kernels, bytes input, occplan_error *error);

/* A folder, or one kernel's .json or .cubin from it. */
bool occplan_is_triton_cache(const char *path);
occplan_status occplan_read_triton_cache(occplan_kernels *kernels, const char *path,
                                         occplan_error *error);

#endif
