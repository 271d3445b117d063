#include "readers/binaries/cubin.h"

#include "model/arithmetic.h"
#include "support/arena.h"

enum {
    SHARED_SYMBOL = 0x40, /* in st_other */
    DYNAMIC_ALIGNMENT = 16
};

static int by_place(const void *first, const void *second)
{
    const function_start *a = first, *b = second;
    if (a->section != b->section)
        return a->section < b->section ? -1 : 1;
    return THREE_WAY(a->offset, b->offset);
}

static void describe_symbol(const cubin *c, program *p, uint32_t index, GArray *starts)
{
    const cubin_symbol *symbol = &c->symbols[index];
    const GElf_Sym *entry = &symbol->entry;
    bool defined = entry->st_shndx != SHN_UNDEF;
    if (is_function(symbol) && defined) {
        function_start start = {entry->st_shndx, (uint32_t)MIN(entry->st_value, INT32_MAX), index};
        g_array_append_val(starts, start);
    } else if (is_function(symbol)) {
        occplan_declare_function(p, index, symbol->name, c->file.header.e_type == ET_EXEC);
    } else if (!defined && entry->st_other & SHARED_SYMBOL && !entry->st_size) {
        symbol_at(p, index)->traits = TRAIT_DYNAMIC;
    } else if (defined && entry->st_shndx == c->strings_section && strstr(symbol->name, "str") &&
               holds(c->strings, entry->st_value, entry->st_size)) {
        symbol_at(p, index)->text = slice(c->strings, entry->st_value, entry->st_size);
    }
}

static GHashTable *relocations_of(const cubin *c, size_t section)
{
    return g_hash_table_lookup(c->relocations, GSIZE_TO_POINTER(section));
}

/* The function that begins a section has the frame and the spills of all that are in it. */
static void add_section(const cubin *c, program *p, const function_start *starts, size_t count)
{
    const cubin_symbol *owner = &c->symbols[starts->symbol];
    program_symbol *symbol = symbol_at(p, starts->symbol);
    code_section section = {.code = {owner->code, c->sm},
                            .starts = starts,
                            .count = count,
                            .relocations = relocations_of(c, starts->section),
                            .addresses = relocations_of(c, c->address_bank),
                            .calls_driver = owner->calls_driver,
                            .debug = c->debug};
    symbol->frame = owner->frame;
    symbol->spills = occplan_spill_bytes(&owner->spills, &section.code, owner->frame);
    for (size_t i = 0; i < count && symbol->spills >= 0; i++)
        if (!c->symbols[starts[i].symbol].kernel)
            symbol->spills += occplan_saved_bytes(&section.code, starts[i].offset);
    if (c->sm >= FIRST_DECODED_SM)
        occplan_add_sass_steps(p, &section);
}

static void add_functions(const cubin *c, program *p)
{
    g_autoptr(GArray) list = g_array_new(false, false, sizeof(function_start));
    for (uint32_t i = 1; i < c->symbol_count; i++)
        describe_symbol(c, p, i, list);
    g_array_sort(list, by_place);
    const function_start *starts = (const function_start *)(void *)list->data;
    for (size_t first = 0, next = 0; first < list->len; first = next) {
        while (next < list->len && starts[next].section == starts[first].section)
            next++;
        add_section(c, p, starts + first, next - first);
    }
}

/* A call through a pointer may go to any function, so only this makes its spills known. */
static bool only_kernels_spill(const cubin *c, const program *p)
{
    for (size_t i = 0; i < c->symbol_count; i++)
        if (!c->symbols[i].kernel && symbol_at(p, i)->spills)
            return false;
    return c->file.header.e_type == ET_EXEC;
}

/* When a file declares dynamic shared memory, each of its kernels has a section, if an empty one,
 * that is aligned for it. */
static dynamic_smem_use dynamic_smem_of(const cubin *c, const cubin_symbol *symbol, uint32_t traits)
{
    const uint32_t unclear = TRAIT_GENERIC | TRAIT_POINTER_CALL | TRAIT_FOREIGN;
    if (traits & TRAIT_DYNAMIC)
        return DYNAMIC_SMEM_CERTAIN;
    if (!symbol->has_smem_section)
        return DYNAMIC_SMEM_UNSEEN;
    if (symbol->kernel->static_smem)
        return symbol->smem_alignment >= DYNAMIC_ALIGNMENT ? DYNAMIC_SMEM_IN_FILE
                                                           : DYNAMIC_SMEM_UNSEEN;
    if (traits & TRAIT_SHARED && !symbol->uses_reserve)
        return DYNAMIC_SMEM_CERTAIN;
    return traits & (unclear | TRAIT_SHARED) || c->sm < FIRST_DECODED_SM ? DYNAMIC_SMEM_IN_FILE
                                                                         : DYNAMIC_SMEM_UNSEEN;
}

static const machine_code *keep_code(GPtrArray *arena, const cubin_symbol *symbol)
{
    const GByteArray *marks = symbol->spills.annotations;
    machine_code *kept = ARENA_ARRAY(arena, machine_code, 1);
    kept->instructions =
        (bytes){arena_copy(arena, symbol->code.data, symbol->code.length), symbol->code.length};
    if (marks)
        kept->spill_marks = (bytes){arena_copy(arena, marks->data, marks->len), marks->len};
    return kept;
}

void occplan_read_cubin_code(const cubin *c)
{
    g_auto(program) p;
    occplan_program_init(&p, c->symbol_count);
    add_functions(c, &p);
    bool pointers_are_harmless = only_kernels_spill(c, &p);
    for (size_t i = 0; i < c->symbol_count; i++) {
        occplan_kernel *kernel = c->symbols[i].kernel;
        if (!kernel)
            continue;
        kernel_build *build = build_of(kernel);
        kernel_totals totals = occplan_totals_of(&p, i);
        build->code_bytes = (int64_t)c->symbols[i].code.length;
        if (!c->kernels->ptx && keeps_code_of(c->kernels, kernel))
            build->code = keep_code(c->kernels->arena, &c->symbols[i]);
        build->body = occplan_body_of(&p, i, totals.traits);
        build->dynamic_smem = dynamic_smem_of(c, &c->symbols[i], totals.traits);
        build->unbounded_stack |= totals.unbounded_stack;
        build->unknown_tmem = totals.unknown_tmem;
        kernel->tmem_columns = totals.tmem_columns;
        /* A linker's figure covers the calls. */
        if (kernel->stack_bytes < 0 || totals.stack > kernel->stack_bytes)
            kernel->stack_bytes = totals.stack;
        kernel->spill_bytes =
            totals.traits & TRAIT_POINTER_CALL && !pointers_are_harmless ? -1 : totals.spills;
    }
}
