/* Reports on what was seen: probes, explanations and pairs of kernels. */
#include "show/reports/reports.h"

static void describe_run(document *doc, const occplan_gpu *gpu, const occplan_launch *launch,
                         const occplan_trace *trace)
{
    doc_paragraph(doc, "On %s%s with %s", phrase_gpu(doc, gpu),
                  trace && trace->driver ? doc_text(doc, ", driver for CUDA %s,", trace->driver)
                                         : "",
                  phrase_launch(doc, launch));
    if (trace && g_str_equal(trace->source, "synthetic"))
        doc_paragraph(doc, "This trace is synthetic: it was made up, not measured.");
}

void report_trace(document *doc, const occplan_trace *trace)
{
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    if (trace->block_count)
        figure_sm_map(doc, occplan_gpu_describe(trace->gpu), seen->peak_by_sm, seen->sm_id_count,
                      "Most blocks at once on each SM");
    figure_timeline(doc, trace);
}

static void state_agreement(document *doc, const occplan_trace *trace,
                            const occplan_trace_summary *seen)
{
    if (seen->disturbed)
        doc_headline(
            doc, TONE_BAD,
            "Unreliable: other work on the GPU interrupted the probe. Run it again on an idle GPU");
    else if (trace->launch_error)
        doc_headline(doc, TONE_BAD, "The launch was refused, %s",
                     seen->agrees ? "as predicted" : "against the prediction");
    else
        doc_headline(doc, seen->agrees ? TONE_GOOD : TONE_BAD,
                     "The GPU %s: %u block%s per SM, %" PRIu64 " at once",
                     seen->agrees ? "agrees" : "disagrees", seen->measured_blocks_per_sm,
                     occplan_plural(seen->measured_blocks_per_sm),
                     seen->measured_concurrent_blocks);
}

void report_probe(document *doc, const planned *p)
{
    const occplan_trace *trace = p->trace;
    const occplan_plan *plan = p->plan;
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    state_agreement(doc, trace, seen);
    describe_run(doc, trace->gpu, trace->launch, trace);
    if (trace->launch_error)
        doc_paragraph(doc, "CUDA said: %s", trace->launch_error);
    int64_t api_in_all =
        trace->api_clusters >= 0
            ? (int64_t)(trace->api_clusters * occplan_dim3_count(trace->launch->cluster))
            : (int64_t)((uint64_t)trace->api_blocks_per_sm * occplan_gpu_describe(trace->gpu)->sms);
    const struct {
        const char *name;
        int64_t per_sm, in_all;
    } rows[] = {
        {"predicted", seen->predicted_blocks_per_sm, (int64_t)seen->predicted_concurrent_blocks},
        {"CUDA's occupancy API", trace->api_blocks_per_sm, api_in_all},
        {"measured", seen->measured_blocks_per_sm, (int64_t)seen->measured_concurrent_blocks}};
    doc_table *table = doc_new_table(doc, "lrr", "|Blocks per SM|At once");
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        table_cell(table, "%s", rows[i].name);
        table_cell(table, "%s", phrase_count(doc, rows[i].per_sm));
        table_cell(table, "%s", phrase_count(doc, rows[i].in_all));
    }
    if (seen->predicted_concurrent_blocks < plan->residency->concurrent_blocks &&
        !trace->launch_error)
        doc_paragraph(doc, "The grid does not fill the GPU, which has room for %" PRIu64 ".",
                      plan->residency->concurrent_blocks);
    if (!seen->agrees)
        doc_paragraph(
            doc, "To find out why, add --save-trace FILE and run `occplan explain --trace FILE`.");
    doc_findings(doc, "Notes", plan->findings);
    report_trace(doc, trace);
    figure_occupancy(doc, p);
}

void report_explanation(document *doc, const planned *p)
{
    const occplan_explanation *explanation = p->explanation;
    const occplan_plan *plan = p->plan;
    bool fine = occplan_code_of(occplan_findings_at(explanation->findings, 0)) == CODE_AS_EXPECTED;
    doc_headline(doc, fine ? TONE_GOOD : TONE_PLAIN, "%s", explanation->verdict);
    if (p->trace && p->trace->kernel && g_str_equal(p->trace->source, "run"))
        doc_paragraph(doc, "The traced kernel is %s", phrase_kernel(doc, p->trace->kernel));
    describe_run(doc, p->gpu, plan->launch, p->trace);
    report_slot_use(doc, explanation, p->trace);
    doc_findings(doc,
                 explanation->slot_use < 0 ? "Causes, likeliest first" : "Causes, largest first",
                 explanation->findings);
    doc_findings(doc, "Ruled out", explanation->ruled_out);
    doc_heading(doc, "What fits on one SM");
    report_resources(doc, p->gpu, plan);
    if (p->trace)
        report_trace(doc, p->trace);
    if (doc_shows_figures(doc) && plan->residency->concurrent_blocks && explanation->slot_use < 0) {
        doc_heading(doc, "Time against blocks");
        figure_staircase(doc, plan->residency, p->timings, p->timings ? "time" : "time, in waves");
    }
    figure_occupancy(doc, p);
}

void report_corun(document *doc, const kernel_pair *pair)
{
    const occplan_corun *corun = pair->corun;
    uint32_t joined = corun->second_blocks_per_sm;
    if (corun->corun)
        doc_headline(doc, TONE_GOOD,
                     "Yes: %u block%s of the second kernel fit%s beside %u of the first on an SM",
                     joined, occplan_plural(joined), joined == 1 ? "s" : "",
                     corun->first_blocks_per_sm);
    else
        doc_headline(doc, TONE_BAD, "No: the second kernel cannot join the first on an SM");
    doc_paragraph(doc, "On %s", phrase_gpu(doc, pair->gpu));
    doc_paragraph(doc, "First: %s (carve-out %u KiB)", phrase_launch(doc, &pair->launches[0]),
                  corun->first_carveout_bytes / 1024);
    doc_paragraph(doc, "Second: %s (carve-out %u KiB)", phrase_launch(doc, &pair->launches[1]),
                  corun->second_carveout_bytes / 1024);
    if (pair->measured >= 0)
        doc_paragraph(doc, "The GPU %s: with two streams, %" PRId64 " ran beside the first.",
                      pair->agrees ? "agrees" : "disagrees", pair->measured);
    doc_findings(doc, corun->corun ? "Notes" : "Why", corun->findings);
    if (!corun->first_blocks_per_sm)
        return;
    doc_table *table =
        doc_new_table(doc, "lrl", "Resource|Blocks of the second kernel that still fit|");
    for (occplan_resource r = 0; occplan_resource_name(r); r++) {
        if (corun->limits[r] == OCCPLAN_UNLIMITED)
            continue;
        table_cell(table, "%s", phrase_resource(doc, r));
        table_cell(table, "%u", corun->limits[r]);
        table_cell(table, "%s", corun->limiters >> r & 1 ? "<" : "");
        table_tone(table, corun->limiters >> r & 1 ? TONE_MARKED : TONE_PLAIN);
    }
}
