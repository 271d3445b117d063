/* When blocks ran on each SM: one bar for each block, or their density when there are too many. */
#include "model/arithmetic.h"
#include "show/document/chart.h"
#include "show/reports/figures.h"
#include "support/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEFT = 52,
    TOP = 6,
    WIDTH = 890,
    MOST_BARS = 5000,
    MOST_LANES = 8,
    MOST_PATCHES = 24000,
    SHADES = 8
};

typedef struct {
    GString *svg;
    const occplan_trace *trace;
    const occplan_trace_summary *seen;
    double row_height, span_ns;
} timeline;

static double share_of_run(const timeline *t, uint64_t time)
{
    return (double)(time - t->seen->first_start_ns) / t->span_ns;
}

static int by_start(const void *a, const void *b)
{
    uint64_t left = ((const occplan_block_record *)a)->start_ns;
    uint64_t right = ((const occplan_block_record *)b)->start_ns;
    return THREE_WAY(left, right);
}

static void draw_bars(const timeline *t)
{
    size_t count = t->trace->block_count;
    g_autofree occplan_block_record *blocks = g_memdup2(t->trace->blocks, count * sizeof *blocks);
    qsort(blocks, count, sizeof *blocks, by_start);
    g_autofree double *durations = g_new(double, count);
    for (size_t i = 0; i < count; i++)
        durations[i] = (double)(blocks[i].end_ns - blocks[i].start_ns);
    double quick = occplan_quantile(durations, count, 0.25);
    size_t lanes = t->seen->measured_blocks_per_sm;
    double height = t->row_height * 0.85 / (double)lanes;
    g_autofree uint64_t *free_from = g_new0(uint64_t, t->seen->sm_id_count * lanes);
    for (const occplan_block_record *block = blocks; block < blocks + count; block++) {
        size_t lane = 0;
        while (lane + 1 < lanes && free_from[block->sm * lanes + lane] > block->start_ns)
            lane++;
        free_from[block->sm * lanes + lane] = block->end_ns;
        double from = WIDTH * share_of_run(t, block->start_ns);
        double length = WIDTH * share_of_run(t, block->end_ns) - from;
        bool slow = (double)(block->end_ns - block->start_ns) > 1.5 * quick;
        svg_box(t->svg, LEFT + from, TOP + block->sm * t->row_height + (double)lane * height,
                MAX(length - 1, 0.6), height, slow ? ORANGE : BLUE);
    }
}

static void draw_density(const timeline *t)
{
    static const char *const shades[SHADES] = {"#deebf7", "#c6dbef", "#9ecae1", "#6baed6",
                                               "#4292c6", "#2171b5", "#08519c", "#08306b"};
    size_t bins = CLAMP(MOST_PATCHES / t->seen->sm_id_count, 4, 200);
    g_autofree double *running = g_new0(double, t->seen->sm_id_count *bins);
    for (size_t i = 0; i < t->trace->block_count; i++) {
        const occplan_block_record *block = &t->trace->blocks[i];
        double from = (double)bins * share_of_run(t, block->start_ns);
        double to = (double)bins * share_of_run(t, block->end_ns);
        for (size_t bin = (size_t)from; bin < bins && (double)bin < to; bin++)
            running[block->sm * bins + bin] += MIN(to, (double)bin + 1) - MAX(from, (double)bin);
    }
    double bin_width = (double)WIDTH / (double)bins;
    g_string_append(t->svg, "<g shape-rendering=\"crispEdges\">");
    for (size_t sm = 0; sm < t->seen->sm_id_count; sm++) {
        double *row = running + sm * bins;
        for (size_t bin = 0; bin < bins; bin++)
            row[bin] =
                MIN(ceil(row[bin] * SHADES / t->seen->measured_blocks_per_sm - 1e-6), SHADES);
        for (size_t from = 0, to = 1; from < bins; from = to++) {
            while (to < bins && row[to] == row[from])
                to++;
            if (row[from] >= 1)
                svg_box(t->svg, LEFT + (double)from * bin_width, TOP + (double)sm * t->row_height,
                        (double)(to - from) * bin_width + 0.1, t->row_height,
                        shades[(size_t)row[from] - 1]);
        }
    }
    g_string_append(t->svg, "</g>");
}

static void draw_axes(const timeline *t, double height)
{
    uint32_t sm_step = (uint32_t)MAX(1, tick_step(t->seen->sm_id_count, 16));
    for (uint32_t sm = 0; sm < t->seen->sm_id_count; sm += sm_step)
        svg_label(t->svg, LEFT - 6, TOP + (sm + 0.5) * t->row_height + 4, "end", INK, "%s%u",
                  sm ? "" : "SM ", sm);
    double span_us = t->span_ns / 1e3;
    double step = tick_step(span_us, 12);
    svg_box(t->svg, LEFT, TOP + height + 2, WIDTH, 1, INK);
    for (int tick = 0; tick * step <= span_us; tick++) {
        double x = LEFT + WIDTH * tick * step / span_us;
        svg_box(t->svg, x, TOP + height + 2, 1, 4, INK);
        svg_label(t->svg, x, TOP + height + 19, "middle", INK, "%g", tick * step);
    }
    svg_label(t->svg, LEFT + WIDTH / 2.0, TOP + height + 36, "middle", INK,
              "microseconds since the first block started");
}

void figure_timeline(document *doc, const occplan_trace *trace)
{
    if (!doc_shows_figures(doc) || !trace->block_count)
        return;
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    double height = MIN(528.0, 16.0 * seen->sm_id_count);
    timeline t = {svg_open(960, height + 48), trace, seen, height / seen->sm_id_count,
                  (double)MAX(seen->last_end_ns - seen->first_start_ns, 1)};
    bool bars = trace->block_count <= MOST_BARS && seen->measured_blocks_per_sm <= MOST_LANES;
    (bars ? draw_bars : draw_density)(&t);
    draw_axes(&t, height);
    doc_heading(doc, "When the blocks ran");
    doc_figure(doc,
               bars ? "Each bar is a block. Orange ones took over 1.5 times as long as any of the "
                      "quickest quarter."
                    : doc_text(doc,
                               "%zu blocks. The darker, the more ran at once on that SM, up to %u; "
                               "white is idle.",
                               trace->block_count, seen->measured_blocks_per_sm),
               svg_close(t.svg));
}
