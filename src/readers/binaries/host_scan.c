#include "readers/binaries/host_scan.h"

#include "model/arithmetic.h"

enum {
    LOOKAHEAD = 64, /* enough for a fatbin's header and its first entry's, or a section's name */
    MOST_FATBINS = 1000000,
    MOST_FALSE_STARTS = 1000,
    LARGEST_TABLE = 64 << 20,
    COFF_HEADER = 20,
    COFF_SECTION = 40,
    COFF_NAME = 8
};

/* How much a list holds, or how much a fatbin added to it. */
typedef struct {
    size_t items, ptx, unread, uncompiled, cubins;
} amounts;

typedef struct {
    uint64_t start, end, padded_end;
    amounts before, after;
    uint32_t unknown_kind;
    char *problem; /* why it cannot be read, which matters only inside a section */
} found_fatbin;

/* Bytes of the file: a section, or the text of a section's name. */
typedef struct {
    uint64_t start, size;
    fatbin_section section;
} extent;

struct host_scan {
    occplan_kernels *kernels;
    cursor *input;
    uint64_t origin;
    Elf64_Ehdr elf; /* all zero unless it is a 64-bit ELF file */
    GByteArray *table;
    GArray *fatbins, *names, *sections;
    size_t false_starts;
    amounts first;
    GPtrArray *items, *ptx; /* set aside; NULL where one has been taken */
};

void occplan_host_scan_free(host_scan *scan)
{
    for (size_t i = 0; i < scan->fatbins->len; i++)
        g_free(g_array_index(scan->fatbins, found_fatbin, i).problem);
    g_byte_array_unref(scan->table);
    g_array_unref(scan->fatbins);
    g_array_unref(scan->names);
    g_array_unref(scan->sections);
    g_ptr_array_unref(scan->items);
    g_ptr_array_unref(scan->ptx);
    g_free(scan);
}

static uint64_t place(const host_scan *scan)
{
    return scan->input->position - scan->origin;
}

static amounts amounts_of(const occplan_kernels *kernels)
{
    return (amounts){kernels->items->len, kernels->ptx ? kernels->ptx->len : 0, kernels->unread,
                     kernels->uncompiled, kernels->cubins};
}

/* Both names have "nv_", whose middle letter is the rarest. */
static void note_names(host_scan *scan, bytes ahead, size_t length)
{
    size_t reach = MIN(length + 3, ahead.length);
    for (const uint8_t *at = ahead.data; (at = memchr(at, 'v', reach - (size_t)(at - ahead.data)));
         at++)
        for (fatbin_section section = 0; section < FATBIN_SECTIONS; section++) {
            const char *name = fatbin_section_name(section);
            size_t start = (size_t)(at - ahead.data) - (section == LINKED_FATBINS ? 2 : 3);
            if (start < length && ahead.data[start] == (uint8_t)name[0] &&
                holds(ahead, start, strlen(name) + 1) &&
                memcmp(ahead.data + start, name, strlen(name) + 1) == 0)
                g_array_append_val(scan->names, ((extent){place(scan) + start, 0, section}));
        }
}

/* Moves on, and keeps what will tell the sections. */
static void pass(host_scan *scan, size_t length)
{
    bytes ahead = occplan_cursor_peek(scan->input, length + LOOKAHEAD);
    note_names(scan, ahead, length);
    /* With very many sections, their number is in the table itself. */
    size_t size = scan->elf.e_shnum ? scan->elf.e_shnum * sizeof(Elf64_Shdr) : LARGEST_TABLE;
    uint64_t next = scan->elf.e_shoff + scan->table->len - place(scan);
    if (scan->elf.e_shoff && next < length)
        g_byte_array_append(scan->table, ahead.data + next,
                            (guint)MIN(length - next, size - scan->table->len));
    occplan_cursor_skip(scan->input, length);
}

static void pass_zeros(host_scan *scan)
{
    for (size_t zeros = 1; zeros;) {
        bytes ahead = occplan_cursor_peek(scan->input, 1);
        for (zeros = 0; zeros < ahead.length && !ahead.data[zeros];)
            zeros++;
        if (zeros)
            pass(scan, zeros);
    }
}

static occplan_status read_fatbin(host_scan *scan, uint64_t size, occplan_error *error)
{
    if (size > CURSOR_MOST_HELD)
        return BAD_INPUT(error, "the fatbin at byte %" PRIu64 " is past the limit of %d MiB",
                         place(scan), CURSOR_MOST_HELD >> 20);
    bytes ahead = occplan_cursor_peek(scan->input, size);
    return occplan_read_fatbins(scan->kernels, slice(ahead, 0, MIN(size, ahead.length)),
                                place(scan), error);
}

static void try_fatbin(host_scan *scan, uint64_t size)
{
    occplan_kernels *kernels = scan->kernels;
    found_fatbin found = {place(scan), place(scan) + size, .before = amounts_of(kernels)};
    uint32_t unknown_kind = kernels->unknown_kind;
    kernels->unknown_kind = 0;
    occplan_error error;
    if (read_fatbin(scan, size, &error) == OCCPLAN_OK) {
        pass(scan, size);
        pass_zeros(scan);
    } else {
        found.problem = g_strdup(error.message);
        scan->false_starts++;
        pass(scan, 1);
    }
    found.padded_end = place(scan);
    found.after = amounts_of(kernels);
    found.unknown_kind = kernels->unknown_kind;
    kernels->unknown_kind = unknown_kind;
    g_array_append_val(scan->fatbins, found);
}

static occplan_status find_fatbins(host_scan *scan, occplan_error *error)
{
    for (bytes ahead; (ahead = occplan_cursor_peek(scan->input, (size_t)2 * LOOKAHEAD)).length;) {
        size_t length = ahead.length - (ahead.length < (size_t)2 * LOOKAHEAD ? 0 : LOOKAHEAD);
        size_t at = 0;
        uint64_t size = 0;
        for (const uint8_t *hit = NULL;
             !size && (hit = memchr(ahead.data + at, FATBIN_MAGIC[0], length - at)); at += !size) {
            at = (size_t)(hit - ahead.data);
            if (at + 1 < ahead.length && hit[1] == (uint8_t)FATBIN_MAGIC[1])
                size = occplan_fatbin_size(slice(ahead, at, ahead.length - at));
        }
        pass(scan, size ? at : length);
        if (size)
            try_fatbin(scan, size);
        TRY(occplan_kernels_check_limits(scan->kernels, error));
        if (scan->fatbins->len + scan->names->len > MOST_FATBINS ||
            scan->false_starts > MOST_FALSE_STARTS)
            return BAD_INPUT(error, "is past the limit of %d fatbins, or of %d corrupt ones",
                             MOST_FATBINS, MOST_FALSE_STARTS);
    }
    return OCCPLAN_OK;
}

static Elf64_Shdr section_at(const host_scan *scan, uint64_t index)
{
    Elf64_Shdr section = {0};
    if (index < scan->table->len / sizeof section)
        memcpy(&section, scan->table->data + index * sizeof section, sizeof section);
    return section;
}

static int by_start(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a;
    uint64_t second = *(const uint64_t *)b;
    return THREE_WAY(first, second);
}

/* Of an array in the order of the file, whose elements begin with their `start`. */
static const void *starting_at(GArray *array, uint64_t start)
{
    guint index = 0;
    return g_array_binary_search(array, &start, by_start, &index)
               ? array->data + (size_t)index * g_array_get_element_size(array)
               : NULL;
}

static occplan_status list_elf_sections(host_scan *scan, occplan_error *error)
{
    const Elf64_Ehdr *elf = &scan->elf;
    uint64_t count = elf->e_shnum ? elf->e_shnum : section_at(scan, 0).sh_size;
    if (!count || count > scan->table->len / sizeof(Elf64_Shdr))
        return BAD_INPUT(
            error, "truncated or corrupt: the ELF tables are missing from its %" PRIu64 " bytes",
            place(scan));
    Elf64_Shdr names = section_at(scan, elf->e_shstrndx == SHN_XINDEX ? section_at(scan, 0).sh_link
                                                                      : elf->e_shstrndx);
    bool has_names = names.sh_type == SHT_STRTAB && !(names.sh_flags & SHF_COMPRESSED) &&
                     holds((bytes){NULL, place(scan)}, names.sh_offset, names.sh_size);
    for (uint64_t i = 1; i < count; i++) {
        Elf64_Shdr section = section_at(scan, i);
        if (!has_names || section.sh_name >= names.sh_size)
            return BAD_INPUT(error, "ELF section %" PRIu64 " is corrupt", i);
        const extent *name = starting_at(scan->names, names.sh_offset + section.sh_name);
        if (name && section.sh_type != SHT_NOBITS)
            g_array_append_val(scan->sections,
                               ((extent){section.sh_offset, section.sh_size, name->section}));
    }
    return OCCPLAN_OK;
}

/* Where the COFF header of a program or a library is; else 0. */
static uint64_t image_header(bytes head)
{
    uint64_t at = number_at(head, 0x3c, 4);
    return starts_with(head, "MZ") && number_at(head, at, 4) == ('P' | 'E' << 8) ? at + 4 : 0;
}

bool occplan_is_windows_binary(bytes head)
{
    uint64_t machine = number_at(head, 0, 2);
    bool object = (machine == 0x8664 || machine == 0xaa64) && holds(head, 0, COFF_HEADER) &&
                  number_at(head, 16, 2) == 0;
    bool big_object = number_at(head, 0, 6) == UINT64_C(0x0002ffff0000);
    return object || big_object || image_header(head);
}

/* These come first in the file, with their names cut short. */
static occplan_status list_image_sections(host_scan *scan, uint64_t header, occplan_error *error)
{
    bytes head = occplan_cursor_peek(scan->input, header + COFF_HEADER);
    uint64_t table = header + COFF_HEADER + number_at(head, header + 16, 2);
    uint64_t end = table + COFF_SECTION * number_at(head, header + 2, 2);
    if (!holds(head = occplan_cursor_peek(scan->input, end), 0, end))
        return BAD_INPUT(error, "truncated or corrupt: its table of sections is missing");
    for (uint64_t at = table; at < end; at += COFF_SECTION)
        for (fatbin_section section = 0; section < FATBIN_SECTIONS; section++) {
            extent found = {number_at(head, at + 20, 4),
                            MIN(number_at(head, at + 8, 4), number_at(head, at + 16, 4)), section};
            if (memcmp(head.data + at, fatbin_section_name(section), COFF_NAME) == 0)
                g_array_append_val(scan->sections, found);
        }
    return OCCPLAN_OK;
}

static void move_builds(GPtrArray *from, size_t first, size_t end, GPtrArray *to)
{
    for (size_t i = first; i < end; i++)
        g_ptr_array_add(to, g_steal_pointer(&from->pdata[i]));
}

static void set_aside(host_scan *scan)
{
    occplan_kernels *kernels = scan->kernels;
    amounts all = amounts_of(kernels);
    move_builds(kernels->items, scan->first.items, all.items, scan->items);
    move_builds(kernels->ptx, scan->first.ptx, all.ptx, scan->ptx);
    g_ptr_array_set_size(kernels->items, (gint)scan->first.items);
    if (kernels->ptx)
        g_ptr_array_set_size(kernels->ptx, (gint)scan->first.ptx);
    kernels->unread = scan->first.unread;
    kernels->uncompiled = scan->first.uncompiled;
    kernels->cubins = scan->first.cubins;
}

occplan_status occplan_scan_host(occplan_kernels *kernels, cursor *input, host_scan **scanned,
                                 occplan_error *error)
{
    host_scan *scan = *scanned = g_new(host_scan, 1);
    *scan = (host_scan){kernels,
                        input,
                        input->position,
                        .table = g_byte_array_new(),
                        .fatbins = g_array_new(FALSE, FALSE, sizeof(found_fatbin)),
                        .names = g_array_new(FALSE, FALSE, sizeof(extent)),
                        .sections = g_array_new(FALSE, FALSE, sizeof(extent)),
                        .first = amounts_of(kernels),
                        .items = g_ptr_array_new_with_free_func(g_free),
                        .ptx = g_ptr_array_new_with_free_func(g_free)};
    bytes head = occplan_cursor_peek(input, BINARY_HEAD);
    uint64_t image = image_header(head);
    if (image) {
        TRY(list_image_sections(scan, image, error));
    } else if (starts_with(head, ELFMAG) && !holds(head, 0, sizeof scan->elf)) {
        return BAD_INPUT(error, "the ELF header is missing or cut off");
    } else if (has_elf_sections(head)) {
        memcpy(&scan->elf, head.data, sizeof scan->elf);
    }
    TRY(find_fatbins(scan, error));
    set_aside(scan);
    if (scan->elf.e_shoff)
        return list_elf_sections(scan, error);
    for (size_t i = 0; !image && i < scan->fatbins->len; i++)
        kernels->unread += !g_array_index(scan->fatbins, found_fatbin, i).problem;
    return OCCPLAN_OK;
}

static void take(host_scan *scan, const found_fatbin *found)
{
    occplan_kernels *kernels = scan->kernels;
    amounts before = found->before;
    amounts after = found->after;
    move_builds(scan->items, before.items - scan->first.items, after.items - scan->first.items,
                kernels->items);
    move_builds(scan->ptx, before.ptx - scan->first.ptx, after.ptx - scan->first.ptx, kernels->ptx);
    kernels->unread += after.unread - before.unread;
    kernels->uncompiled += after.uncompiled - before.uncompiled;
    kernels->cubins += after.cubins - before.cubins;
    kernels->unknown_kind = found->unknown_kind ? found->unknown_kind : kernels->unknown_kind;
}

/* A section has to be covered by fatbins and their padding. */
static occplan_status take_section(host_scan *scan, const extent *section, occplan_error *error)
{
    for (uint64_t at = section->start; at - section->start < section->size;) {
        found_fatbin *found = (found_fatbin *)starting_at(scan->fatbins, at);
        if (found && found->problem)
            return BAD_INPUT(error, "%s", found->problem);
        if (!found || found->end - section->start > section->size)
            return BAD_INPUT(error, "the fatbin at byte %" PRIu64 " is truncated or corrupt", at);
        take(scan, found);
        found->problem = g_strdup("two sections overlap");
        at = found->padded_end;
    }
    return OCCPLAN_OK;
}

occplan_status occplan_take_scanned(host_scan *scan, fatbin_section section, occplan_error *error)
{
    for (size_t i = 0; i < scan->sections->len; i++) {
        const extent *each = &g_array_index(scan->sections, extent, i);
        if (each->section == section)
            TRY_AT(take_section(scan, each, error), error, "%s", fatbin_section_name(section));
    }
    return OCCPLAN_OK;
}
