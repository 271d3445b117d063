/* A cubin while it is read. cubin.c reads its tables and records, and cubin_code.c its code. */
#ifndef OCCPLAN_READERS_BINARIES_CUBIN_H
#define OCCPLAN_READERS_BINARIES_CUBIN_H

#include "readers/binaries/binary.h"
#include "readers/binaries/spills.h"

typedef struct {
    const char *name;
    GElf_Sym entry;
    occplan_kernel *kernel; /* NULL for other symbols */
    /* The rest is for a function that begins a section. */
    bytes code;
    int64_t frame; /* -1: unknown */
    spill_evidence spills;
    bool calls_driver, uses_reserve;
    bool has_smem_section;
    uint64_t smem_alignment;
} cubin_symbol;

typedef struct {
    elf_file file;
    occplan_kernels *kernels;
    uint64_t sm;
    const char *suffix;
    uint64_t toolkit;
    cubin_symbol *symbols;
    size_t symbol_count;
    GHashTable *functions;   /* by name */
    GHashTable *relocations; /* by section: a table of symbols by offset */
    size_t address_bank;     /* sections; 0: none */
    size_t strings_section;
    bytes strings;
    bool debug;
} cubin;

static inline bool is_function(const cubin_symbol *symbol)
{
    return GELF_ST_TYPE(symbol->entry.st_info) == STT_FUNC;
}

/* Gives its kernels the facts that only their code, and that of what they call, has. */
void occplan_read_cubin_code(const cubin *c);

#endif
