#include "show/document/chart.h"
#include "show/reports/reports.h"

#include <math.h>

static void report_units(document *doc, const pipes *p)
{
    static const char *const names[] = {
        [OCCPLAN_RATE_FP32] = "FP32 cores",
        [OCCPLAN_RATE_FP16] = "FP16 (half2), no tensor cores",
        [OCCPLAN_RATE_TENSOR_FP16_ACC16] = "tensor cores, fp16 with fp16 sums",
        [OCCPLAN_RATE_TENSOR_FP16_ACC32] = "tensor cores, fp16 with fp32 sums",
        [OCCPLAN_RATE_TENSOR_TF32] = "tensor cores, tf32",
        [OCCPLAN_RATE_TENSOR_INT8] = "tensor cores, int8",
        [OCCPLAN_RATE_TENSOR_FP8] = "tensor cores, fp8"};
    const occplan_gpu_info *gpu = occplan_gpu_describe(p->gpu);
    const occplan_pipe_results *results = p->measured;
    doc_table *table =
        results ? doc_new_table(doc, "lrrrr", "Unit|Peak FMA/clock/SM|Peak Tops/s|Measured|Of peak")
                : doc_new_table(doc, "lrr", "Unit|Peak FMA/clock/SM|Peak Tops/s");
    for (occplan_rate rate = 0; rate < G_N_ELEMENTS(names); rate++) {
        int32_t peak = p->rates[rate].peak;
        double tera = p->rates[rate].peak_tera_operations;
        double measured = p->rates[rate].measured;
        table_cell(table, "%s", names[rate]);
        table_cell(table, "%s", peak > 0 ? phrase_count(doc, peak) : peak ? "unknown" : "none");
        table_cell(table, "%s", tera > 0 ? doc_text(doc, "%.1f", tera) : "-");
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

static void draw_overlaps(document *doc, const mixed_units *mixes, size_t count)
{
    static const char *const names[MIX_WAY_COUNT] = {"one warp", "by warp", "two kernels"};
    static const char *const colours[MIX_WAY_COUNT] = {BLUE, ORANGE, GREEN};
    chart_point points[MIX_WAY_COUNT][PIPE_MOST_MIXES];
    chart_series series[MIX_WAY_COUNT];
    for (occplan_mix_way way = 0; way < MIX_WAY_COUNT; way++) {
        for (size_t i = 0; i < count; i++)
            points[way][i] = (chart_point){(double)mixes[i].measured->instructions[1] /
                                               mixes[i].measured->instructions[0],
                                           mixes[i].overlap[way]};
        series[way] = (chart_series){names[way], colours[way], DRAW_LINE, points[way], count};
    }
    const char *label =
        doc_text(doc, "%s instructions for each %s one", mixes->names[1], mixes->names[0]);
    doc_figure(
        doc, "The scale stops at -1.",
        chart_draw((chart_frame){470, 240, label, "overlap", 0, 1, -1}, series, MIX_WAY_COUNT));
}

static void report_mixes(document *doc, const pipes *p)
{
    doc_heading(doc,
                "Overlap: 0 when the two times add up, 1 when the shorter is hidden in the longer");
    doc_table *table = doc_new_table(
        doc, "lrrrrr", "Instructions|Time alone|One warp|By warp|Two kernels|Best FMA/clock/SM");
    for (const mixed_units *units = p->mixes; units < p->mixes + p->mix_count; units++) {
        const occplan_pipe_mix *mix = units->measured;
        table_cell(table, "%u %s : %u %s", mix->instructions[0], units->names[0],
                   mix->instructions[1], units->names[1]);
        table_cell(table, "1 : %.2f", mix->alone_cycles[1] / mix->alone_cycles[0]);
        double fastest = INFINITY;
        for (occplan_mix_way way = 0; way < MIX_WAY_COUNT; way++) {
            table_cell(table, "%.2f", units->overlap[way]);
            fastest = MIN(fastest, mix->together_cycles[way]);
        }
        table_cell(table, "%.0f + %.0f", mix->fmas[0] / fastest, mix->fmas[1] / fastest);
    }
    doc_paragraph(
        doc,
        "Below 0, the two slow each other down. The fp32 instructions are independent, so they can "
        "issue on every cycle; in fp32-chain each needs the result of the one before.");
    for (size_t from = 0, to = 1; doc_shows_figures(doc) && from < p->mix_count; from = to++) {
        while (to < p->mix_count &&
               !memcmp(p->mixes[to].names, p->mixes[from].names, sizeof p->mixes->names))
            to++;
        if (to - from > 1)
            draw_overlaps(doc, p->mixes + from, to - from);
    }
}

void report_pipes(document *doc, const pipes *p)
{
    if (p->measured)
        doc_headline(doc, TONE_PLAIN,
                     "Tensor and FP32 work overlap by %.2f to %.2f, depending on the mix",
                     p->least_overlap, p->most_overlap);
    else
        doc_headline(doc, TONE_PLAIN, "Arithmetic units and their peak rates");
    doc_paragraph(doc, "On %s.%s", phrase_gpu(doc, p->gpu),
                  p->measured
                      ? ""
                      : " Nothing was measured; to measure, run `occplan pipes` without --gpu "
                        "on a machine that has this GPU.");
    report_units(doc, p);
    if (p->measured)
        report_mixes(doc, p);
}
