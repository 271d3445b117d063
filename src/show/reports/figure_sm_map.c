/* SMs by cluster group and TPC. */
#include "show/document/chart.h"
#include "show/reports/figures.h"

enum {
    SMS_PER_ROW = 24,
    CELL = 26,
    GAP = 8,
    LABEL_WIDTH = 84
};

typedef struct {
    char label[32];
    uint32_t sms[SMS_PER_ROW];
    uint32_t count;
} map_row;

static void add_sm(GArray *rows, uint32_t sm, bool starts_group, int32_t group)
{
    if (starts_group || g_array_index(rows, map_row, rows->len - 1).count == SMS_PER_ROW) {
        map_row row = {.label = ""};
        if (group < 0)
            g_snprintf(row.label, sizeof row.label, "from SM %u", sm);
        else if (starts_group)
            g_snprintf(row.label, sizeof row.label, "group %d", group);
        g_array_append_val(rows, row);
    }
    map_row *last = &g_array_index(rows, map_row, rows->len - 1);
    last->sms[last->count++] = sm;
}

static GArray *arrange(const occplan_gpu_info *gpu, size_t count)
{
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(map_row));
    bool grouped = gpu->group_of_sm && count == gpu->sms;
    for (int32_t group = 0; group < (grouped ? (int32_t)gpu->cluster_group_count : 1); group++)
        for (uint32_t sm = 0, members = 0; sm < count; sm++)
            if (!grouped || gpu->group_of_sm[sm] == group)
                add_sm(rows, sm, members++ == 0, grouped ? group : -1);
    return rows;
}

static bool starts_tpc(const map_row *row, size_t i, uint32_t sms_per_tpc)
{
    return i == 0 || row->sms[i] / sms_per_tpc != row->sms[i - 1] / sms_per_tpc;
}

static GString *as_text(const GArray *rows, uint32_t sms_per_tpc, const uint32_t *blocks,
                        uint32_t most)
{
    GString *text = g_string_new(NULL);
    for (size_t r = 0; r < rows->len; r++) {
        const map_row *row = &g_array_index(rows, map_row, r);
        g_string_append_printf(text, "  %-11s ", row->label);
        for (size_t i = 0; i < row->count; i++)
            g_string_append_printf(text, "%s%*u",
                                   !starts_tpc(row, i, sms_per_tpc) ? " "
                                   : i                              ? "]["
                                                                    : "[",
                                   most > 9 ? 2 : 1, blocks[row->sms[i]]);
        g_string_append(text, "]\n");
    }
    return text;
}

static GString *as_svg(const GArray *rows, uint32_t sms_per_tpc, const uint32_t *blocks,
                       uint32_t most)
{
    GString *svg = svg_open(960, (double)rows->len * (CELL + 4));
    for (size_t r = 0; r < rows->len; r++) {
        const map_row *row = &g_array_index(rows, map_row, r);
        double x = LABEL_WIDTH - GAP;
        double y = (double)r * (CELL + 4);
        svg_label(svg, 0, y + 17, "start", INK, "%s", row->label);
        for (size_t i = 0; i < row->count; i++) {
            uint32_t count = blocks[row->sms[i]];
            x += starts_tpc(row, i, sms_per_tpc) ? GAP : 0;
            g_string_append_printf(svg, "<g><title>SM %u</title>", row->sms[i]);
            svg_box(svg, x, y, CELL, CELL,
                    count == 0      ? "#e4e8ee"
                    : count == most ? BLUE
                                    : "#9cc3e6");
            svg_label(svg, x + CELL / 2.0, y + 17, "middle", count && count == most ? "#fff" : INK,
                      "%u", count);
            g_string_append(svg, "</g>");
            x += CELL + 1;
        }
    }
    return svg_close(svg);
}

void figure_sm_map(document *doc, const occplan_gpu_info *gpu, const uint32_t *blocks_by_sm,
                   size_t count, const char *caption)
{
    g_autoptr(GArray) rows = arrange(gpu, count);
    uint32_t most = 0;
    for (size_t sm = 0; sm < count; sm++)
        most = MAX(most, blocks_by_sm[sm]);
    doc_heading(doc, "%s, by %sTPC", caption,
                gpu->group_of_sm && count == gpu->sms ? "cluster group and " : "");
    if (doc_shows_figures(doc))
        doc_figure(doc, "Each square is an SM; those that touch share a TPC.",
                   as_svg(rows, gpu->arch->sms_per_tpc, blocks_by_sm, most));
    else
        doc_verbatim(doc, as_text(rows, gpu->arch->sms_per_tpc, blocks_by_sm, most));
}
