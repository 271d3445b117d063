#include "device/pipe_figures.h"
#include "show/document/chart.h"
#include "show/reports/experiments.h"

#include <math.h>

static void report_units(document *doc, const occplan_gpu_info *gpu,
                         const occplan_pipe_results *results)
{
    doc_table *table =
        results ? doc_new_table(doc, "lrrrr", "Unit|Peak FMA/clock/SM|Peak Tops/s|Measured|Of peak")
                : doc_new_table(doc, "lrr", "Unit|Peak FMA/clock/SM|Peak Tops/s");
    for (occplan_rate rate = 0; rate < G_N_ELEMENTS(pipe_units); rate++) {
        int32_t peak = gpu->rates[rate];
        double measured = occplan_measured_rate(results, rate);
        table_cell(table, "%s", pipe_units[rate].name);
        table_cell(table, "%s", peak > 0 ? phrase_count(doc, peak) : peak ? "unknown" : "none");
        table_cell(table, "%s",
                   occplan_tera_operations(gpu, peak) > 0
                       ? doc_text(doc, "%.1f", occplan_tera_operations(gpu, peak))
                       : "-");
        if (!results)
            continue;
        table_cell(table, "%s", measured > 0 ? doc_text(doc, "%.0f", measured) : "-");
        table_cell(table, "%s",
                   measured > 0 && peak > 0 ? doc_text(doc, "%.0f%%", 100 * measured / peak) : "-");
    }
    doc_paragraph(doc, "Peaks are published figures for dense work%s.",
                  gpu->clock_mhz && gpu->sms ? doc_text(doc, ", at %u MHz", gpu->clock_mhz) : "");
    if (results && results->alone_rate[PIPE_WGMMA] > 0)
        doc_paragraph(
            doc,
            "The tensor rate was measured with wgmma; the older mma reaches %.0f FMA/clock/SM.",
            results->alone_rate[PIPE_TENSOR]);
    else if (results && gpu->arch->tmem_columns)
        doc_paragraph(doc,
                      "The tensor rate was measured with mma; this chip's peak needs tcgen05.");
}

static void draw_overlaps(document *doc, const occplan_pipe_mix *mixes, size_t count)
{
    static const char *const names[MIX_WAY_COUNT] = {"one warp", "by warp", "two kernels"};
    static const char *const colours[MIX_WAY_COUNT] = {BLUE, ORANGE, GREEN};
    chart_point points[MIX_WAY_COUNT][PIPE_MOST_MIXES];
    chart_series series[MIX_WAY_COUNT];
    for (occplan_mix_way way = 0; way < MIX_WAY_COUNT; way++) {
        for (size_t i = 0; i < count; i++)
            points[way][i] =
                (chart_point){(double)mixes[i].instructions[1] / mixes[i].instructions[0],
                              occplan_overlap(&mixes[i], way)};
        series[way] = (chart_series){names[way], colours[way], DRAW_LINE, points[way], count};
    }
    const char *label = doc_text(doc, "%s instructions for each %s one",
                                 pipe_names[mixes->pipes[1]], pipe_names[mixes->pipes[0]]);
    doc_figure(
        doc, "The scale stops at -1.",
        chart_draw((chart_frame){470, 240, label, "overlap", 0, 1, -1}, series, MIX_WAY_COUNT));
}

static void report_mixes(document *doc, const occplan_pipe_results *results)
{
    doc_heading(doc,
                "Overlap: 0 when the two times add up, 1 when the shorter is hidden in the longer");
    doc_table *table = doc_new_table(
        doc, "lrrrrr", "Instructions|Time alone|One warp|By warp|Two kernels|Best FMA/clock/SM");
    for (const occplan_pipe_mix *mix = results->mixes; mix < results->mixes + results->mix_count;
         mix++) {
        table_cell(table, "%u %s : %u %s", mix->instructions[0], pipe_names[mix->pipes[0]],
                   mix->instructions[1], pipe_names[mix->pipes[1]]);
        table_cell(table, "1 : %.2f", mix->alone_cycles[1] / mix->alone_cycles[0]);
        double fastest = INFINITY;
        for (occplan_mix_way way = 0; way < MIX_WAY_COUNT; way++) {
            table_cell(table, "%.2f", occplan_overlap(mix, way));
            fastest = MIN(fastest, mix->together_cycles[way]);
        }
        table_cell(table, "%.0f + %.0f", mix->fmas[0] / fastest, mix->fmas[1] / fastest);
    }
    doc_paragraph(
        doc,
        "Below 0, the two slow each other down. The fp32 instructions are independent, so they can "
        "issue on every cycle; in fp32-chain each needs the result of the one before.");
    for (size_t from = 0, to = 1; doc_shows_figures(doc) && from < results->mix_count;
         from = to++) {
        while (to < results->mix_count &&
               !memcmp(results->mixes[to].pipes, results->mixes[from].pipes,
                       sizeof results->mixes->pipes))
            to++;
        if (to - from > 1)
            draw_overlaps(doc, results->mixes + from, to - from);
    }
}

void report_pipes(document *doc, const occplan_gpu *gpu, const occplan_pipe_results *results)
{
    double least = INFINITY;
    double most = -INFINITY;
    for (size_t i = 0; results && i < results->mix_count; i++)
        for (occplan_mix_way way = 0; way < MIX_WAY_COUNT; way++)
            if (pipe_rates[results->mixes[i].pipes[1]] == OCCPLAN_RATE_FP32) {
                least = MIN(least, occplan_overlap(&results->mixes[i], way));
                most = MAX(most, occplan_overlap(&results->mixes[i], way));
            }
    if (results)
        doc_headline(doc, TONE_PLAIN,
                     "Tensor and FP32 work overlap by %.2f to %.2f, depending on the mix", least,
                     most);
    else
        doc_headline(doc, TONE_PLAIN, "Arithmetic units and their peak rates");
    doc_paragraph(doc, "On %s.%s", phrase_gpu(doc, gpu),
                  results ? ""
                          : " Nothing was measured; to measure, run `occplan pipes` without --gpu "
                            "on a machine that has this GPU.");
    report_units(doc, occplan_gpu_describe(gpu), results);
    if (results)
        report_mixes(doc, results);
}
