/* A cubin: its kernel symbols, and the records that describe them. */
#include "readers/binaries/spills.h"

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
    INFO_BARRIERS = 0x4c,
    INFO_ANNOTATIONS = 0x55
};

typedef struct {
    elf_file file;
    occplan_kernels *kernels;
    uint64_t sm;
    const char *suffix;
    GHashTable *by_name, *by_symbol;
    GHashTable *spills; /* a spill_evidence for each kernel */
} cubin;

static occplan_status add_kernel(cubin *c, const GElf_Sym *symbol, size_t index, size_t strings,
                                 occplan_error *error)
{
    const char *name = occplan_elf_string(&c->file, strings, symbol->st_name);
    if (!name)
        return BAD_INPUT(error, "the name of symbol %zu is corrupt", index);
    occplan_kernel *kernel = occplan_kernels_add(c->kernels, "cubin", name);
    g_hash_table_insert(c->spills, kernel, g_new0(spill_evidence, 1));
    kernel->static_smem = 0;
    g_hash_table_insert(c->by_name, (void *)name, kernel);
    g_hash_table_insert(c->by_symbol, GSIZE_TO_POINTER(index), kernel);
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
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & KERNEL_SYMBOL &&
            symbol.st_shndx != SHN_UNDEF)
            TRY(add_kernel(c, &symbol, (size_t)i, section->header.sh_link, error));
    return OCCPLAN_OK;
}

static spill_evidence *evidence_of(const cubin *c, const occplan_kernel *kernel)
{
    return g_hash_table_lookup(c->spills, kernel);
}

static occplan_dim3 dims_of(bytes payload)
{
    return (occplan_dim3){(uint32_t)number_at(payload, 0, 4), (uint32_t)number_at(payload, 4, 4),
                          (uint32_t)number_at(payload, 8, 4)};
}

/* `own` is the kernel whose section this is; the common section names one in each record. */
static void apply_record(const cubin *c, occplan_kernel *own, uint64_t attribute, uint64_t value,
                         bytes payload)
{
    occplan_kernel *named =
        g_hash_table_lookup(c->by_symbol, GSIZE_TO_POINTER(number_at(payload, 0, 4)));
    int64_t amount = (int64_t)number_at(payload, 4, 4);
    if (named && attribute == INFO_REGISTERS)
        named->regs = amount;
    else if (named && (attribute == INFO_STACK || attribute == INFO_FRAME) && amount != UINT32_MAX)
        named->stack_bytes = MAX(named->stack_bytes, amount);
    else if (own && attribute == INFO_BARRIERS)
        own->barriers = MAX(own->barriers, (int64_t)(value & 0xff));
    else if (own && attribute == INFO_LAUNCH_BOUNDS)
        own->launch_bounds = (int64_t)MIN(occplan_dim3_count(dims_of(payload)), INT32_MAX);
    else if (own && attribute == INFO_REQUIRED_THREADS)
        own->threads = dims_of(payload);
    else if (own && attribute == INFO_CLUSTER)
        own->cluster = dims_of(payload);
    else if (own && attribute == INFO_TOOLKIT)
        evidence_of(c, own)->toolkit = number_at(payload, 0, 4);
    else if (own && attribute == INFO_ANNOTATIONS)
        occplan_add_annotations(evidence_of(c, own), payload);
}

static occplan_status read_records(cubin *c, const elf_section *section, occplan_kernel *own,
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
        if (!compatibility)
            apply_record(c, own, attribute, value, slice(records, at + 4, length));
        else if (attribute == COMPAT_ONE_CHIP && value & 1)
            c->suffix = "a";
        at += 4 + length;
    }
    return OCCPLAN_OK;
}

static occplan_kernel *owner(const cubin *c, const elf_section *section, const char *prefix)
{
    return g_str_has_prefix(section->name, prefix)
               ? g_hash_table_lookup(c->by_name, section->name + strlen(prefix))
               : NULL;
}

static occplan_status read_section(cubin *c, const elf_section *section, occplan_error *error)
{
    occplan_kernel *kernel = NULL;
    if (strcmp(section->name, ".nv.info") == 0 || strcmp(section->name, ".nv.compat") == 0 ||
        (kernel = owner(c, section, ".nv.info.")))
        return read_records(c, section, kernel, error);
    if ((kernel = owner(c, section, ".nv.shared."))) {
        int64_t size = (int64_t)MIN(section->header.sh_size, INT64_MAX);
        kernel->static_smem =
            c->file.header.e_type == ET_EXEC ? without_reserve(size, c->sm) : size;
        /* A section with nothing in it marks where dynamic shared memory begins. */
        if (kernel->static_smem == 0)
            build_of(kernel)->dynamic_smem = DYNAMIC_SMEM_IN_FILE;
    } else if ((kernel = owner(c, section, ".text."))) {
        /* Older compilers keep both counts in the header of the code's section. */
        kernel->barriers = MAX(kernel->barriers, (int64_t)(section->header.sh_flags >> 20 & 0x1f));
        if (kernel->regs < 0 && section->header.sh_info >> 24)
            kernel->regs = section->header.sh_info >> 24;
        return occplan_elf_content(&c->file, section, &evidence_of(c, kernel)->code, error);
    }
    return OCCPLAN_OK;
}

static occplan_status finish_kernels(const cubin *c, size_t first, occplan_error *error)
{
    size_t count = c->kernels->items->len - first;
    for (size_t i = 0; i < count; i++) {
        occplan_kernel *kernel = kernel_at(c->kernels, first + i);
        if (kernel->regs < 0 || kernel->barriers < 0)
            return BAD_INPUT(error, "the cubin is corrupt: %.80s has no code or no register count",
                             kernel->symbol);
        occplan_kernel_set_target(c->kernels, kernel, c->sm, c->suffix);
        kernel->spill_bytes =
            occplan_spill_bytes(evidence_of(c, kernel), c->sm, kernel->stack_bytes);
        if (count > 1 || !build_of(kernel)->dynamic_smem)
            continue;
        build_of(kernel)->dynamic_smem = DYNAMIC_SMEM_CERTAIN;
        occplan_kernel_note(c->kernels, kernel,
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
        TRY(read_section(c, &section, error));
    }
    return finish_kernels(c, first, error);
}

occplan_status occplan_read_cubin(occplan_kernels *kernels, bytes input, const char *suffix,
                                  occplan_error *error)
{
    g_auto(elf_file) file = {0};
    TRY(occplan_elf_open(input, &file, error));
    if (file.header.e_machine != EM_CUDA)
        return BAD_INPUT(error, "is not CUDA machine code");
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) by_symbol = g_hash_table_new(NULL, NULL);
    kernels->cubins++;
    bool newer = file.header.e_ident[EI_ABIVERSION] >= NEWER_FLAGS_ABI;
    g_autoptr(GHashTable) spills =
        g_hash_table_new_full(NULL, NULL, NULL, occplan_spill_evidence_free);
    uint32_t flags = file.header.e_flags;
    bool one_chip = flags & (newer ? NEWER_FLAG_ONE_CHIP : OLDER_FLAG_ONE_CHIP);
    cubin c = {
        file,      kernels, flags >> (newer ? 8 : 0) & 0xff, one_chip ? "a" : suffix, by_name,
        by_symbol, spills};
    return read_sections(&c, error);
}
