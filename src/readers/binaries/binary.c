/* Host files that carry fatbins: objects, libraries, executables and archives. */
#include "readers/binaries/binary.h"

#include "advice/findings.h"
#include "readers/binaries/host_scan.h"

#include <ar.h>

/* One of the two: a file that is in memory is read by its sections. */
typedef struct {
    elf_file *elf;
    host_scan *scan;
} host_file;

static bool is_single(bytes head)
{
    return starts_with(head, ELFMAG) || starts_with(head, FATBIN_MAGIC) ||
           occplan_is_windows_binary(head);
}

bool occplan_is_binary(bytes head)
{
    return is_single(head) || starts_with(head, ARMAG);
}

static occplan_status read_sections(occplan_kernels *kernels, host_file file, fatbin_section which,
                                    occplan_error *error)
{
    if (!file.elf)
        return occplan_take_scanned(file.scan, which, error);
    for (size_t i = 1; i < file.elf->section_count; i++) {
        elf_section section;
        bytes content;
        TRY(occplan_elf_section(file.elf, i, &section, error));
        /* A file of debugging information keeps the sections, but not their content. */
        if (strcmp(section.name, fatbin_section_name(which)) != 0 ||
            section.header.sh_type == SHT_NOBITS)
            continue;
        TRY(occplan_elf_content(file.elf, &section, &content, error));
        TRY_AT(occplan_read_fatbins(kernels, content, 0, error), error, "%s", section.name);
    }
    return OCCPLAN_OK;
}

static char *identity(const occplan_kernel *kernel)
{
    return g_strdup_printf("%p %p", (const void *)kernel->symbol, (const void *)kernel->arch);
}

/* A linked program keeps its unlinked code too. Only the linked form of a kernel runs. */
static void drop_superseded(occplan_kernels *kernels, size_t linked, size_t unlinked)
{
    g_autoptr(GHashTable) known = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t kept = unlinked;
    for (size_t i = linked; i < kernels->items->len; i++) {
        g_autofree char *key = identity(kernel_at(kernels, i));
        if (i < unlinked) {
            g_hash_table_add(known, g_steal_pointer(&key));
        } else if (!g_hash_table_contains(known, key)) {
            keep_kernel(kernels, i, &kept);
        }
    }
    g_ptr_array_set_size(kernels->items, (gint)kept);
}

/* Where the linked code does not fit, the driver falls back on the unlinked. */
static void join_modules(occplan_kernels *kernels, size_t linked, size_t unlinked,
                         size_t unlinked_ptx)
{
    g_autoptr(GHashTable) modules = g_hash_table_new(NULL, NULL);
    for (size_t i = linked; i < unlinked; i++)
        g_hash_table_insert(modules, (void *)kernel_at(kernels, i)->symbol,
                            GUINT_TO_POINTER(build_of(kernel_at(kernels, i))->module));
    const GPtrArray *lists[] = {kernels->items, kernels->ptx};
    for (size_t l = 0; l < G_N_ELEMENTS(lists) && lists[l]; l++)
        for (size_t i = l ? unlinked_ptx : unlinked; i < lists[l]->len; i++) {
            kernel_build *build = lists[l]->pdata[i];
            uint32_t module = GPOINTER_TO_UINT(g_hash_table_lookup(modules, build->public.symbol));
            build->module = module ? module : build->module;
        }
}

static occplan_status read_host(occplan_kernels *kernels, host_file file, occplan_error *error)
{
    size_t linked = kernels->items->len;
    TRY(read_sections(kernels, file, LINKED_FATBINS, error));
    size_t unlinked = kernels->items->len;
    size_t unlinked_ptx = kernels->ptx ? kernels->ptx->len : 0;
    size_t unread = kernels->unread;
    TRY(read_sections(kernels, file, UNLINKED_FATBINS, error));
    if (unlinked == linked)
        return OCCPLAN_OK;
    kernels->unread = unread; /* the linker has read them */
    drop_superseded(kernels, linked, unlinked);
    join_modules(kernels, linked, unlinked, unlinked_ptx);
    return OCCPLAN_OK;
}

static occplan_status read_single(occplan_kernels *kernels, cursor *input, occplan_error *error)
{
    bytes head = occplan_cursor_peek(input, BINARY_HEAD);
    bool fatbins = starts_with(head, FATBIN_MAGIC);
    bool cubin =
        starts_with(head, ELFMAG) && number_at(head, offsetof(Elf64_Ehdr, e_machine), 2) == EM_CUDA;
    if (!fatbins && !cubin && (input->source || !has_elf_sections(head))) {
        g_autoptr(host_scan) scan = NULL;
        TRY(occplan_scan_host(kernels, input, &scan, error));
        return read_host(kernels, (host_file){.scan = scan}, error);
    }
    bytes whole;
    TRY(occplan_cursor_rest(input, &whole, error));
    if (fatbins)
        return occplan_read_fatbins(kernels, whole, 0, error);
    if (cubin) {
        kernels->module++;
        return occplan_read_cubin(kernels, whole, "", error);
    }
    g_auto(elf_file) file = {0};
    TRY(occplan_elf_open(whole, &file, error));
    return read_host(kernels, (host_file){.elf = &file}, error);
}

/* The index of symbols gives the offset of each one's member, in order. */
static uint64_t last_in_index(cursor *index)
{
    uint64_t count = GUINT32_SWAP_LE_BE((uint32_t)number_at(occplan_cursor_peek(index, 4), 0, 4));
    occplan_cursor_skip(index, 4 * count);
    return GUINT32_SWAP_LE_BE((uint32_t)number_at(occplan_cursor_peek(index, 4), 0, 4));
}

static occplan_status read_member(occplan_kernels *kernels, cursor *input, uint64_t *last,
                                  occplan_error *error)
{
    uint64_t at = input->position;
    struct ar_hdr header = {0};
    bytes ahead = occplan_cursor_peek(input, sizeof header);
    if (holds(ahead, 0, sizeof header))
        memcpy(&header, ahead.data, sizeof header);
    g_autofree char *digits = g_strndup(header.ar_size, sizeof header.ar_size);
    g_autofree char *name = g_strchomp(g_strndup(header.ar_name, sizeof header.ar_name));
    guint64 size = 0;
    occplan_status status = OCCPLAN_OK;
    bool sound = memcmp(header.ar_fmag, ARFMAG, 2) == 0 &&
                 g_ascii_string_to_unsigned(g_strstrip(digits), 10, 0, UINT64_MAX, &size, NULL);
    if (sound) {
        occplan_cursor_skip(input, sizeof header);
        input->end = input->position + size;
        if (at == SARMAG && strcmp(name, "/") == 0)
            *last = last_in_index(input);
        else if (strcmp(name, "/") != 0 && is_single(occplan_cursor_peek(input, BINARY_HEAD)))
            status = read_single(kernels, input, error);
        sound = occplan_cursor_skip(input, input->end - input->position);
        input->end = UINT64_MAX;
    }
    if (!sound)
        return BAD_INPUT(error, "the archive member at byte %" PRIu64 " is truncated or corrupt",
                         at);
    TRY_AT(status, error, "member %s", name);
    occplan_cursor_skip(input, size % 2);
    return OCCPLAN_OK;
}

/* By hand, because libelf passes over a member that is cut short. */
static occplan_status read_archive(occplan_kernels *kernels, cursor *input, occplan_error *error)
{
    uint64_t last = 0;
    occplan_cursor_skip(input, SARMAG);
    while (occplan_cursor_peek(input, 1).length)
        TRY(read_member(kernels, input, &last, error));
    if (last >= input->position)
        return BAD_INPUT(error, "the archive is truncated: its index lists members past the end");
    return OCCPLAN_OK;
}

occplan_status occplan_read_binary(occplan_kernels *kernels, cursor *input, occplan_error *error)
{
    return starts_with(occplan_cursor_peek(input, SARMAG), ARMAG)
               ? read_archive(kernels, input, error)
               : read_single(kernels, input, error);
}

void occplan_note_unknown_kind(occplan_kernels *kernels)
{
    if (kernels->unknown_kind)
        occplan_findings_add(kernels->findings, CODE_UNUSED_INPUT, OCCPLAN_CERTAIN,
                             "Device code of an unknown kind (0x%x)%s%s was not read, so kernels "
                             "or targets may be missing.",
                             kernels->unknown_kind, kernels->file ? " in " : "",
                             kernels->file ? kernels->file : "");
    kernels->unknown_kind = 0;
}

static occplan_status read_alone(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    cursor whole = cursor_in(input);
    TRY(occplan_read_binary(kernels, &whole, error));
    bool nothing_read = !kernels->items->len && !kernels->uncompiled && !kernels->cubins;
    if (nothing_read && kernels->unknown_kind)
        return BAD_INPUT(error,
                         "its device code is of an unknown kind (0x%x), perhaps from a newer "
                         "toolkit; give the output of nvcc -Xptxas -v",
                         kernels->unknown_kind);
    if (nothing_read && kernels->unread)
        return BAD_INPUT(error, "has CUDA code, but no table of sections that can be read; give "
                                "the linked program, with its sections");
    if (nothing_read)
        return BAD_INPUT(error, "has no CUDA code");
    occplan_note_unknown_kind(kernels);
    return OCCPLAN_OK;
}

const kernel_format occplan_binary_format = {
    "a cubin, fatbin, ELF object, archive, library or executable", occplan_is_binary, read_alone};
