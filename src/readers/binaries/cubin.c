/* A cubin: its kernel symbols, and the records that describe them. */
#include "readers/binaries/cubin.h"

enum {
    KERNEL_SYMBOL = 0x10,        /* in st_other */
    NEWER_FLAGS_ABI = 8,         /* from here on, the SM number is in the second byte of e_flags */
    OLDER_FLAG_ONE_CHIP = 0x800, /* in e_flags: an `a` target */
    NEWER_FLAG_ONE_CHIP = 0x8,
    COMPAT_ONE_CHIP = 0x09, /* where CUDA 13 has it instead, in .nv.compat */
    RECORD_WITH_PAYLOAD = 4,
    INFO_LAUNCH_BOUNDS = 0x05,
    INFO_REQUIRED_THREADS = 0x10,
    INFO_FRAME = 0x11,
    INFO_STACK = 0x12,
    INFO_REGISTERS = 0x2f,
    INFO_TOOLKIT = 0x37,
    INFO_CLUSTER = 0x3d,
    INFO_EXPLICIT_CLUSTER = 0x3e,
    INFO_MOST_CLUSTER = 0x3f,
    INFO_USES_RESERVE = 0x41,
    INFO_DRIVER_CALLS = 0x46,
    INFO_BARRIERS = 0x4c,
    INFO_ANNOTATIONS = 0x55,
    INFO_GRID_IN_CLUSTERS = 0x5b
};

static void clear_cubin(cubin *c)
{
    for (size_t i = 0; i < c->symbol_count; i++)
        g_clear_pointer(&c->symbols[i].spills.annotations, g_byte_array_unref);
    g_free(c->symbols);
    g_hash_table_unref(c->functions);
    g_hash_table_unref(c->relocations);
    occplan_elf_close(&c->file);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cubin, clear_cubin)

static occplan_status add_kernel(cubin *c, cubin_symbol *symbol, occplan_error *error)
{
    occplan_kernel *kernel = symbol->kernel =
        occplan_kernels_add(c->kernels, "cubin", symbol->name);
    kernel->static_smem = 0;
    build_of(kernel)->unlinked = c->file.header.e_type == ET_REL;
    if (build_of(kernel)->unlinked)
        occplan_kernel_note(
            c->kernels, kernel,
            "It is not linked yet, so what it calls may add registers and shared memory.");
    return occplan_kernels_check_limits(c->kernels, error);
}

static occplan_status read_symbols(cubin *c, size_t index, const elf_section *section,
                                   occplan_error *error)
{
    Elf_Data *data = section->header.sh_flags & SHF_COMPRESSED || section->header.sh_offset % 4
                         ? NULL
                         : elf_getdata(elf_getscn(c->file.elf, index), NULL);
    if (!data)
        return BAD_INPUT(error, "the symbol table is truncated or corrupt");
    c->symbol_count = data->d_size / gelf_fsize(c->file.elf, ELF_T_SYM, 1, EV_CURRENT);
    c->symbols = g_new0(cubin_symbol, c->symbol_count);
    for (size_t i = 0; i < c->symbol_count && gelf_getsym(data, (int)i, &c->symbols[i].entry);
         i++) {
        cubin_symbol *symbol = &c->symbols[i];
        symbol->frame = -1;
        symbol->name = occplan_elf_string(&c->file, section->header.sh_link, symbol->entry.st_name);
        if (!symbol->name)
            return BAD_INPUT(error, "the name of symbol %zu is corrupt", i);
        if (!is_function(symbol) || symbol->entry.st_shndx == SHN_UNDEF)
            continue;
        g_hash_table_insert(c->functions, (void *)symbol->name, symbol);
        if (symbol->entry.st_other & KERNEL_SYMBOL)
            TRY(add_kernel(c, symbol, error));
    }
    return OCCPLAN_OK;
}

static occplan_dim3 dims_of(bytes payload)
{
    return (occplan_dim3){(uint32_t)number_at(payload, 0, 4), (uint32_t)number_at(payload, 4, 4),
                          (uint32_t)number_at(payload, 8, 4)};
}

/* The common section names a function in each record. */
static void apply_common_record(const cubin *c, uint64_t attribute, bytes payload)
{
    uint64_t index = number_at(payload, 0, 4);
    int64_t amount = (int64_t)number_at(payload, 4, 4);
    if (index >= c->symbol_count)
        return;
    occplan_kernel *kernel = c->symbols[index].kernel;
    if (attribute == INFO_FRAME && amount != UINT32_MAX)
        c->symbols[index].frame = amount;
    else if (kernel && attribute == INFO_REGISTERS)
        kernel->regs = amount;
    else if (kernel && attribute == INFO_STACK && amount == UINT32_MAX)
        build_of(kernel)->unbounded_stack = true;
    else if (kernel && attribute == INFO_STACK && c->file.header.e_type == ET_EXEC)
        kernel->stack_bytes = MAX(kernel->stack_bytes, amount);
}

static void apply_kernel_record(occplan_kernel *kernel, uint64_t attribute, uint64_t value,
                                bytes payload)
{
    if (attribute == INFO_BARRIERS)
        kernel->barriers = MAX(kernel->barriers, (int64_t)(value & 0xff));
    else if (attribute == INFO_LAUNCH_BOUNDS)
        kernel->launch_bounds = (int64_t)MIN(occplan_dim3_count(dims_of(payload)), INT32_MAX);
    else if (attribute == INFO_REQUIRED_THREADS)
        kernel->threads = dims_of(payload);
    else if (attribute == INFO_CLUSTER)
        kernel->cluster = dims_of(payload);
    else if (attribute == INFO_EXPLICIT_CLUSTER)
        build_of(kernel)->needs_cluster = true;
    else if (attribute == INFO_MOST_CLUSTER)
        build_of(kernel)->most_cluster = (uint32_t)number_at(payload, 0, 4);
    else if (attribute == INFO_GRID_IN_CLUSTERS)
        build_of(kernel)->grid_in_clusters = true;
}

static void apply_own_record(cubin *c, cubin_symbol *own, uint64_t attribute, uint64_t value,
                             bytes payload)
{
    if (attribute == INFO_TOOLKIT) {
        own->spills.toolkit = number_at(payload, 0, 4);
        c->toolkit = MAX(c->toolkit, own->spills.toolkit);
    } else if (attribute == INFO_ANNOTATIONS) {
        occplan_add_annotations(&own->spills, payload);
    } else if (attribute == INFO_DRIVER_CALLS) {
        own->calls_driver = true;
    } else if (attribute == INFO_USES_RESERVE) {
        own->uses_reserve = true;
    } else if (own->kernel) {
        apply_kernel_record(own->kernel, attribute, value, payload);
    }
}

static occplan_status read_records(cubin *c, const elf_section *section, cubin_symbol *own,
                                   occplan_error *error)
{
    bool compatibility = strcmp(section->name, ".nv.compat") == 0;
    bytes records;
    TRY(occplan_elf_content(&c->file, section, &records, error));
    for (uint64_t at = 0; at < records.length;) {
        uint64_t format = number_at(records, at, 1);
        uint64_t value = number_at(records, at + 2, 2);
        uint64_t length = format == RECORD_WITH_PAYLOAD ? value : 0;
        if (format == 0 || format > RECORD_WITH_PAYLOAD || !holds(records, at, 4 + length))
            return BAD_INPUT(error, "%.80s: the record at byte %" PRIu64 " is corrupt",
                             section->name, at);
        uint64_t attribute = number_at(records, at + 1, 1);
        if (own)
            apply_own_record(c, own, attribute, value, slice(records, at + 4, length));
        else if (!compatibility)
            apply_common_record(c, attribute, slice(records, at + 4, length));
        else if (attribute == COMPAT_ONE_CHIP && value & 1)
            c->suffix = "a";
        at += 4 + length;
    }
    return OCCPLAN_OK;
}

static occplan_status read_relocations(cubin *c, const elf_section *section, occplan_error *error)
{
    bytes list;
    TRY(occplan_elf_content(&c->file, section, &list, error));
    void *patched = GUINT_TO_POINTER(section->header.sh_info);
    GHashTable *table = g_hash_table_lookup(c->relocations, patched);
    if (!table)
        g_hash_table_insert(c->relocations, patched, table = g_hash_table_new(NULL, NULL));
    size_t size = section->header.sh_type == SHT_REL ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    for (size_t at = 0; holds(list, at, size); at += size) {
        uint64_t symbol = ELF64_R_SYM(number_at(list, at + 8, 8));
        if (symbol && symbol < c->symbol_count)
            g_hash_table_insert(table, GUINT_TO_POINTER(number_at(list, at, 4)),
                                GUINT_TO_POINTER(symbol));
    }
    return OCCPLAN_OK;
}

static cubin_symbol *owner(const cubin *c, const elf_section *section, const char *prefix)
{
    return g_str_has_prefix(section->name, prefix)
               ? g_hash_table_lookup(c->functions, section->name + strlen(prefix))
               : NULL;
}

static occplan_status read_code(cubin *c, const elf_section *section, cubin_symbol *symbol,
                                occplan_error *error)
{
    occplan_kernel *kernel = symbol->kernel;
    /* Older compilers keep both counts in the header of the code's section. */
    if (kernel)
        kernel->barriers = MAX(kernel->barriers, (int64_t)(section->header.sh_flags >> 20 & 0x1f));
    if (kernel && kernel->regs < 0 && section->header.sh_info >> 24)
        kernel->regs = section->header.sh_info >> 24;
    return occplan_elf_content(&c->file, section, &symbol->code, error);
}

static bool relocates_code(const elf_section *section)
{
    if (section->header.sh_type != SHT_REL && section->header.sh_type != SHT_RELA)
        return false;
    const char *patched = *section->name ? strchr(section->name + 1, '.') : NULL;
    return patched &&
           (g_str_has_prefix(patched, ".text.") || g_str_equal(patched, ".nv.constant4"));
}

static occplan_status read_section(cubin *c, size_t index, const elf_section *section,
                                   occplan_error *error)
{
    cubin_symbol *symbol = NULL;
    if (strcmp(section->name, ".nv.info") == 0 || strcmp(section->name, ".nv.compat") == 0 ||
        (symbol = owner(c, section, ".nv.info.")))
        return read_records(c, section, symbol, error);
    if ((symbol = owner(c, section, ".text.")))
        return read_code(c, section, symbol, error);
    if (relocates_code(section))
        return read_relocations(c, section, error);
    if ((symbol = owner(c, section, ".nv.shared.")) && symbol->kernel) {
        int64_t size = (int64_t)MIN(section->header.sh_size, INT64_MAX);
        symbol->kernel->static_smem =
            c->file.header.e_type == ET_EXEC ? without_reserve(size, c->sm) : size;
        symbol->has_smem_section = true;
        symbol->smem_alignment = section->header.sh_addralign;
    } else if (strcmp(section->name, ".nv.constant4") == 0) {
        c->address_bank = index;
    } else if (strcmp(section->name, ".debug_info") == 0) {
        c->debug = true;
    } else if (strcmp(section->name, ".nv.global.init") == 0) {
        c->strings_section = index;
        return occplan_elf_content(&c->file, section, &c->strings, error);
    }
    return OCCPLAN_OK;
}

static occplan_status finish_kernels(const cubin *c, size_t first, occplan_error *error)
{
    size_t code = 0;
    for (size_t i = 0; i < c->symbol_count; i++)
        code += c->symbols[i].code.length;
    if (code > c->file.whole.length)
        return BAD_INPUT(error, "the cubin is corrupt: its functions overlap");
    occplan_read_cubin_code(c);
    for (size_t i = first; i < c->kernels->items->len; i++) {
        occplan_kernel *kernel = kernel_at(c->kernels, i);
        if (kernel->regs < 0 || kernel->barriers < 0)
            return BAD_INPUT(error, "the cubin is corrupt: %.80s has no code or no register count",
                             kernel->symbol);
        occplan_kernel_set_target(c->kernels, kernel, c->sm, c->suffix);
        build_of(kernel)->image.toolkit = (uint16_t)MIN(c->toolkit, UINT16_MAX);
        if (build_of(kernel)->dynamic_smem == DYNAMIC_SMEM_CERTAIN)
            occplan_kernel_note(
                c->kernels, kernel,
                "Its shared memory is dynamic, and the size is unknown to the binary.");
    }
    return OCCPLAN_OK;
}

static occplan_status read_sections(cubin *c, occplan_error *error)
{
    size_t first = c->kernels->items->len;
    bool has_symbols = false;
    elf_section section;
    for (size_t i = 1; i < c->file.section_count && !has_symbols; i++) {
        TRY(occplan_elf_section(&c->file, i, &section, error));
        has_symbols = section.header.sh_type == SHT_SYMTAB;
        if (has_symbols)
            TRY(read_symbols(c, i, &section, error));
    }
    if (!has_symbols)
        return BAD_INPUT(error, "the cubin is corrupt: it has no symbol table");
    for (size_t i = 1; i < c->file.section_count; i++) {
        TRY(occplan_elf_section(&c->file, i, &section, error));
        TRY(read_section(c, i, &section, error));
    }
    return finish_kernels(c, first, error);
}

occplan_status occplan_read_cubin(occplan_kernels *kernels, bytes input, const char *suffix,
                                  occplan_error *error)
{
    g_auto(cubin) c = {
        .kernels = kernels,
        .functions = g_hash_table_new(g_str_hash, g_str_equal),
        .relocations = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref)};
    TRY(occplan_elf_open(input, &c.file, error));
    const GElf_Ehdr *header = &c.file.header;
    if (header->e_machine != EM_CUDA)
        return BAD_INPUT(error, "is not CUDA machine code");
    kernels->cubins++;
    bool newer = header->e_ident[EI_ABIVERSION] >= NEWER_FLAGS_ABI;
    c.sm = header->e_flags >> (newer ? 8 : 0) & 0xff;
    c.suffix = header->e_flags & (newer ? NEWER_FLAG_ONE_CHIP : OLDER_FLAG_ONE_CHIP) ? "a" : suffix;
    /* Newer ones say it only in their records. */
    c.toolkit = newer || header->e_version == EV_CURRENT ? 0 : header->e_version;
    return read_sections(&c, error);
}
