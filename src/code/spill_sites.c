#include "code/spill_sites.h"

#include "code/loops.h"
#include "readers/binaries/binary.h"
#include "readers/binaries/spills.h"
#include "readers/targets.h"

#include <elfutils/libdw.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dwarf, dwarf_end)

static Dwarf_Line *line_at(Dwarf_Lines *lines, size_t count, uint32_t offset)
{
    size_t after = 0;
    for (size_t end = count; after < end;) {
        size_t middle = after + (end - after) / 2;
        Dwarf_Addr address = 0;
        dwarf_lineaddr(dwarf_onesrcline(lines, middle), &address);
        if (address <= offset)
            after = middle + 1;
        else
            end = middle;
    }
    return after ? dwarf_onesrcline(lines, after - 1) : NULL;
}

/* A line inside an inlined header says less than the one in the kernel's own file that calls it. */
static Dwarf_Line *in_own_file(Dwarf_Lines *lines, Dwarf_Line *line)
{
    enum {
        DEEPEST = 200
    };
    Dwarf_Line *calls[DEEPEST] = {line};
    size_t outermost = 0;
    while (outermost + 1 < DEEPEST &&
           (calls[outermost + 1] = dwarf_linecontext(lines, calls[outermost])))
        outermost++;
    size_t level = 0;
    while (g_strcmp0(dwarf_linesrc(calls[level], NULL, NULL),
                     dwarf_linesrc(calls[outermost], NULL, NULL)) != 0)
        level++;
    return calls[level];
}

static void add_site(GArray *sites, Dwarf_Line *line, uint32_t depth, int64_t size)
{
    int number = 0;
    const char *file = dwarf_linesrc(line, NULL, NULL);
    if (!file || dwarf_lineno(line, &number) != 0)
        return;
    g_autofree char *name = g_utf8_make_valid(file, -1);
    for (guint i = 0; i < sites->len; i++) {
        spill_site *site = &g_array_index(sites, spill_site, i);
        if (site->line == (uint32_t)number && site->loop_depth == depth &&
            g_str_equal(site->file, name)) {
            site->bytes += size;
            return;
        }
    }
    g_array_append_vals(sites, &(spill_site){g_steal_pointer(&name), (uint32_t)number, depth, size},
                        1);
}

static int deepest_first(gconstpointer left, gconstpointer right)
{
    const spill_site *a = left;
    const spill_site *b = right;
    if (a->loop_depth != b->loop_depth)
        return a->loop_depth < b->loop_depth ? 1 : -1;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

static void clear_site(void *site)
{
    g_free(((spill_site *)site)->file);
}

static GArray *sites_of(sass_op op, const sass_code *code, bytes marks, const uint32_t *depths,
                        Dwarf_Lines *lines, size_t line_count)
{
    GArray *sites = g_array_new(FALSE, FALSE, sizeof(spill_site));
    g_array_set_clear_func(sites, clear_site);
    int64_t offset = 0;
    for (size_t n = 0; (offset = occplan_marked_offset(marks, n, code)) >= 0; n++) {
        sass_instruction i = occplan_sass_decode(code, (uint32_t)offset);
        Dwarf_Line *line = i.op == op ? line_at(lines, line_count, (uint32_t)offset) : NULL;
        if (line)
            add_site(sites, in_own_file(lines, line), depths[offset / sass_width(code)], i.number);
    }
    g_array_sort(sites, deepest_first);
    return sites;
}

spill_sites find_spill_sites(GBytes *cubin, const occplan_kernel *kernel)
{
    const machine_code *kept = build_of(kernel)->code;
    g_auto(elf_file) file = {0};
    if (!kept->spill_marks.length || occplan_elf_open(bytes_of(cubin), &file, NULL) != OCCPLAN_OK)
        return (spill_sites){0};
    g_autoptr(Dwarf) dwarf = dwarf_begin_elf(file.elf, DWARF_C_READ, NULL);
    Dwarf_Off next = 0;
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *lines = NULL;
    size_t count = 0;
    if (!dwarf || dwarf_next_lines(dwarf, 0, &next, &unit, NULL, NULL, &lines, &count) != 0)
        return (spill_sites){0};
    sass_code code = {kept->instructions, occplan_target_of(kernel).sm};
    g_autofree uint32_t *depths = loop_depths(&code);
    return (spill_sites){sites_of(OP_STORE_LOCAL, &code, kept->spill_marks, depths, lines, count),
                         sites_of(OP_LOAD_LOCAL, &code, kept->spill_marks, depths, lines, count)};
}

void spill_sites_clear(spill_sites *sites)
{
    g_clear_pointer(&sites->stores, g_array_unref);
    g_clear_pointer(&sites->loads, g_array_unref);
}
