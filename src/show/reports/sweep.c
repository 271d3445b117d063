#include "show/reports/reports.h"

enum {
    MOST_STEPS_SHOWN = 4
};

static bool has_cause(const swept_workload *result, finding_code code)
{
    const occplan_finding *found = occplan_findings_find(result->run->plan->findings, code);
    return found && found->confidence != OCCPLAN_POSSIBLE;
}

static const char *list_steps(document *doc, const occplan_timings *timings)
{
    const char *list = timings->step_count ? "" : "none";
    for (size_t i = 0; i < MIN(timings->step_count, MOST_STEPS_SHOWN); i++)
        list = doc_text(doc, "%s%s%" PRIu64, list, i ? ", " : "",
                        timings->points[timings->steps[i]].blocks);
    return timings->step_count > MOST_STEPS_SHOWN ? doc_text(doc, "%s, ...", list) : list;
}

static const char *microseconds(document *doc, uint64_t nanoseconds)
{
    return nanoseconds ? doc_text(doc, "%.1f", (double)nanoseconds / 1e3) : "-";
}

static void state_verdict(document *doc, const swept_workload *results, size_t count)
{
    static const struct {
        finding_code cause;
        const char *words;
    } verdicts[] = {
        {CODE_FEWER_SMS, "Only some of the SMs are usable"},
        {CODE_TPC_CONTENTION, "The two SMs of a TPC slow each other"},
        {CODE_GPU_CONTENTION, "No TPC contention, but blocks slow each other across the chip"}};
    for (size_t v = 0; v < G_N_ELEMENTS(verdicts); v++) {
        const char *names = "";
        for (size_t i = 0; i < count; i++)
            if (has_cause(&results[i], verdicts[v].cause))
                names = doc_text(doc, "%s%s%s", names, *names ? ", " : "", results[i].workload);
        if (*names) {
            doc_headline(doc, TONE_PLAIN, "%s (%s)", verdicts[v].words, names);
            return;
        }
    }
    doc_headline(doc, TONE_GOOD, "No SM was seen to slow another");
}

static void report_workload(document *doc, const swept_workload *result, bool alone)
{
    const char *title = doc_text(doc, "%s, from a trace of %zu blocks", result->workload,
                                 result->run->trace->block_count);
    doc_findings(doc, title, result->run->plan->findings);
    if (result->error >= 0)
        doc_item(doc, "measured", "The product differs from the CPU's by %.1e (relative).",
                 result->error);
    figure_staircase(doc, result->run->plan->residency, result->timings, "microseconds");
    if (!alone)
        return;
    if (!doc_shows_figures(doc)) {
        const occplan_timings *timings = result->timings;
        double longest = 0;
        for (size_t i = 0; i < timings->count; i++)
            longest = MAX(longest, timings->points[i].time);
        doc_table *table = doc_new_table(doc, "rrl", "Blocks|Time, us|");
        for (size_t i = 0, step = 0; i < timings->count; i++) {
            bool after_step = step < timings->step_count && timings->steps[step] + 1 == i;
            step += after_step;
            bool before_step = step < timings->step_count && timings->steps[step] == i;
            if (!after_step && !before_step && i % (timings->count / 10 + 1) &&
                i + 1 < timings->count)
                continue;
            table_cell(table, "%" PRIu64, timings->points[i].blocks);
            table_cell(table, "%.1f", timings->points[i].time);
            table_bar(table, timings->points[i].time / longest, 0);
        }
    }
    report_trace(doc, result->run->trace);
}

void report_sweep(document *doc, const sweep *swept)
{
    const swept_workload *results = swept->workloads;
    size_t count = swept->count;
    const occplan_trace *trace = results->run->trace;
    occplan_launch launch = *trace->launch;
    launch.grid = (occplan_dim3){0, 0, 0};
    launch.regs = 0;
    state_verdict(doc, results, count);
    doc_paragraph(doc, "On %s, driver for CUDA %s, with %s", phrase_gpu(doc, trace->gpu),
                  trace->driver, phrase_launch(doc, &launch));
    doc_table *table = doc_new_table(
        doc, "lrlrrr",
        "Workload|Fit at once|Time steps up after|One SM, us|Two TPCs, us|One TPC, us");
    for (const swept_workload *result = results; result < results + count; result++) {
        table_cell(table, "%s", result->workload);
        table_cell(table, "%" PRIu64, result->run->plan->residency->concurrent_blocks);
        table_cell(table, "%s", list_steps(doc, result->timings));
        table_cell(table, "%s", microseconds(doc, result->alone_ns));
        table_cell(table, "%s", microseconds(doc, result->other_tpc_ns));
        table_cell(table, "%s", microseconds(doc, result->same_tpc_ns));
    }
    doc_paragraph(doc, "The last two columns time one block on each of two SMs: in different TPCs, "
                       "and in the same one. Each workload has its own register count.");
    for (size_t i = 0; i < count; i++)
        report_workload(doc, &results[i], count == 1);
    report_origin(doc, results->run->origin);
}
