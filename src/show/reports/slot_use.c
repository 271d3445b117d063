/* The GPU's slot time, split into used and idle. */
#include "show/document/chart.h"
#include "show/reports/reports.h"

enum {
    WIDTH = 940,
    BAR_HEIGHT = 34,
    LEGEND_ROW = 20,
    LEGEND_COLUMNS = 3
};

/* Smaller shares would be shown as 0%. */
static const double LEAST_SHOWN = 0.005;

static void draw_part(GString *svg, size_t place, double from, double share, const char *name)
{
    static const char *const colours[] = {BLUE,      ORANGE,    "#b2182b", "#8073ac",
                                          "#8c510a", "#de77ae", "#878787"};
    const char *colour = colours[MIN(place, G_N_ELEMENTS(colours) - 1)];
    svg_box(svg, WIDTH * from, 0, MAX(WIDTH * share - 1, 1), BAR_HEIGHT, colour);
    if (share >= 0.04)
        svg_label(svg, WIDTH * (from + share / 2), BAR_HEIGHT / 2.0 + 4, "middle", "#fff", "%.0f%%",
                  100 * share);
    size_t row = place / LEGEND_COLUMNS;
    double x = (double)(place % LEGEND_COLUMNS) * WIDTH / LEGEND_COLUMNS;
    double y = BAR_HEIGHT + 10 + (double)row * LEGEND_ROW;
    svg_box(svg, x, y, 12, 12, colour);
    svg_label(svg, x + 18, y + 10, "start", INK, "%s%s, %.0f%%", place ? "idle: " : "", name,
              100 * share);
}

static void draw_split(document *doc, const occplan_explanation *e, size_t shown)
{
    size_t rows = shown / LEGEND_COLUMNS + 1;
    GString *svg = svg_open(WIDTH, BAR_HEIGHT + 10 + (double)rows * LEGEND_ROW);
    draw_part(svg, 0, 0, e->slot_use, "used");
    double from = e->slot_use;
    for (size_t i = 0; i < shown; from += e->idle[i++]->share)
        draw_part(svg, i + 1, from, e->idle[i]->share, e->idle[i]->name);
    doc_figure(doc, "The whole bar is every slot for the length of the run.", svg_close(svg));
}

static void add_row(doc_table *table, const char *lead, const char *name, double share)
{
    table_cell(table, "%s%s", lead, name);
    table_cell(table, "%.0f%%", 100 * share);
    table_bar(table, share, 0);
}

static void list_split(document *doc, const occplan_explanation *e, size_t shown)
{
    doc_table *table = doc_new_table(doc, "lrl", "Slot time|Share|");
    add_row(table, "", "used", e->slot_use);
    for (size_t i = 0; i < shown; i++)
        add_row(table, "idle: ", e->idle[i]->name, e->idle[i]->share);
}

void report_slot_use(document *doc, const occplan_explanation *e, bool from_trace)
{
    if (e->slot_use < 0)
        return;
    size_t shown = 0;
    while (shown < e->idle_count && e->idle[shown]->share >= LEAST_SHOWN)
        shown++;
    doc_heading(doc, "Where the slot time went (a slot is room for one block on an SM)");
    (doc_shows_figures(doc) ? draw_split : list_split)(doc, e, shown);
    if (!from_trace) {
        doc_paragraph(doc, "These shares are estimates: the share due to the grid assumes that all "
                           "blocks take equally long.");
        return;
    }
    const occplan_finding *first = occplan_findings_at(e->findings, 0);
    if (occplan_code_of(first) == CODE_TRACE_DISTORTED && first->confidence == OCCPLAN_MEASURED)
        doc_paragraph(doc,
                      "These figures are of the slowed launch, and may not hold without tracing.");
    doc_paragraph(doc,
                  "Achieved occupancy is %.0f%% of a theoretical %.0f%%. As in Nsight Compute, it "
                  "leaves out the time in which an SM has no block.",
                  100 * e->achieved_occupancy, 100 * e->plan->residency->occupancy);
    if (e->slot_use_inferred >= LEAST_SHOWN)
        doc_paragraph(doc,
                      "Of the slot time, %.0f%% is inferred to be in use: blocks appear to have "
                      "been resident, but waiting for their first instruction.",
                      100 * e->slot_use_inferred);
}
