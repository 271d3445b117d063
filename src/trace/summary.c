/* Counting what ran at once, and comparing it with the model. */
#include "trace/trace.h"

#include "model/arithmetic.h"
#include "model/residency.h"
#include "support/statistics.h"

#include <occplan/corun.h>
#include <stdlib.h>

/* A probe's block overstays by a timer tick or two. This much more, and it was switched out. */
enum {
    INTERRUPTION_NS = 50000
};

typedef struct {
    uint64_t time;
    uint32_t sm;
    int32_t change;
} event;

static int in_order(const void *left, const void *right)
{
    const event *a = left;
    const event *b = right;
    return a->time != b->time ? THREE_WAY(a->time, b->time) : a->change - b->change;
}

/* Adds up the most blocks at once: on each SM into `peak_by_sm`, and on all of them as the result.
 * A block that starts on the tick that another ends on does not overlap it. */
static uint64_t count_peaks(const occplan_block_record *blocks, size_t count, uint32_t *peak_by_sm,
                            size_t sm_id_count)
{
    if (count == 0)
        return 0;
    g_autofree event *events = g_new(event, 2 * count);
    for (size_t i = 0; i < count; i++) {
        events[2 * i] = (event){blocks[i].start_ns, blocks[i].sm, 1};
        events[2 * i + 1] = (event){blocks[i].end_ns, blocks[i].sm, -1};
        /* Shorter than a tick, but it did run. */
        peak_by_sm[blocks[i].sm] = 1;
    }
    qsort(events, 2 * count, sizeof *events, in_order);
    g_autofree int64_t *running = g_new0(int64_t, sm_id_count);
    int64_t total = 0;
    int64_t peak = 1;
    for (const event *e = events; e < events + 2 * count; e++) {
        running[e->sm] += e->change;
        total += e->change;
        peak_by_sm[e->sm] = (uint32_t)MAX(peak_by_sm[e->sm], running[e->sm]);
        peak = MAX(peak, total);
    }
    return (uint64_t)peak;
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static void measure_times(const occplan_trace *trace, occplan_trace_summary *summary)
{
    g_autofree double *durations = g_new(double, trace->block_count);
    uint64_t first_end = UINT64_MAX;
    summary->first_start_ns =
        trace->block_count ? earliest_start(trace->blocks, trace->block_count) : 0;
    for (size_t i = 0; i < trace->block_count; i++) {
        const occplan_block_record *block = &trace->blocks[i];
        summary->last_end_ns = MAX(summary->last_end_ns, block->end_ns);
        first_end = MIN(first_end, block->end_ns);
        durations[i] = (double)block_ns(block);
        if (trace->hold_ns && block_ns(block) > trace->hold_ns + INTERRUPTION_NS)
            summary->disturbed = 1;
    }
    for (size_t i = 0; i < trace->block_count; i++) {
        const occplan_block_record *block = &trace->blocks[i];
        summary->late_blocks +=
            block->start_ns >= first_end && block->start_ns > summary->first_start_ns;
        summary->timer_step_ns = common_divisor(summary->timer_step_ns, block_ns(block));
        summary->timer_step_ns =
            common_divisor(summary->timer_step_ns, block->start_ns - summary->first_start_ns);
    }
    summary->median_block_ns = (uint64_t)occplan_median(durations, trace->block_count);
}

static void compare_with_model(const occplan_trace *trace, occplan_trace_summary *summary)
{
    const occplan_gpu_info *gpu = occplan_gpu_describe(trace->gpu);
    occplan_residency model = occplan_residency_of(gpu, trace->launch);
    if (!model.launchable) {
        summary->agrees = trace->launch_error != NULL;
        return;
    }
    uint64_t grid = dim_count(trace->launch->grid);
    summary->predicted_concurrent_blocks = MIN(grid, model.concurrent_blocks);
    summary->predicted_blocks_per_sm =
        grid >= model.concurrent_blocks ? model.blocks_per_sm : (uint32_t)divide_up(grid, gpu->sms);
    /* Where a part-filled GPU puts its blocks is not promised, so only the total must be equal. */
    bool total_agrees =
        model.upper_bound
            ? summary->measured_concurrent_blocks <= summary->predicted_concurrent_blocks
            : summary->measured_concurrent_blocks == summary->predicted_concurrent_blocks;
    summary->agrees = !trace->launch_error && total_agrees &&
                      summary->measured_blocks_per_sm <= model.blocks_per_sm;
}

occplan_trace_summary occplan_summary_of(const occplan_trace *trace)
{
    occplan_trace_summary summary = {.sm_id_count = occplan_gpu_describe(trace->gpu)->sms};
    for (size_t i = 0; i < trace->block_count; i++)
        summary.sm_id_count = MAX(summary.sm_id_count, trace->blocks[i].sm + 1);
    uint32_t *peaks = g_new0(uint32_t, summary.sm_id_count);
    summary.peak_by_sm = peaks;
    summary.measured_concurrent_blocks =
        count_peaks(trace->blocks, trace->block_count, peaks, summary.sm_id_count);
    for (size_t sm = 0; sm < summary.sm_id_count; sm++) {
        summary.sms_used += peaks[sm] > 0;
        summary.measured_blocks_per_sm = MAX(summary.measured_blocks_per_sm, peaks[sm]);
    }
    measure_times(trace, &summary);
    compare_with_model(trace, &summary);
    return summary;
}

uint32_t occplan_measured_corun(const occplan_trace *first, const occplan_trace *second)
{
    if (!first || !second || !first->block_count)
        return 0;
    const occplan_trace_summary *host = occplan_trace_summarize(first);
    /* Until its first block ends, the first kernel holds all that it took. */
    uint64_t until = UINT64_MAX;
    for (size_t i = 0; i < first->block_count; i++)
        until = MIN(until, first->blocks[i].end_ns);
    g_autofree occplan_block_record *beside = g_new(occplan_block_record, second->block_count);
    size_t count = 0;
    for (size_t i = 0; i < second->block_count; i++)
        if (second->blocks[i].start_ns < until && second->blocks[i].end_ns > host->first_start_ns &&
            second->blocks[i].sm < host->sm_id_count)
            beside[count++] = second->blocks[i];
    g_autofree uint32_t *peaks = g_new0(uint32_t, host->sm_id_count);
    count_peaks(beside, count, peaks, host->sm_id_count);

    uint32_t least_load = UINT32_MAX;
    for (size_t sm = 0; sm < host->sm_id_count; sm++)
        if (host->peak_by_sm[sm])
            least_load = MIN(least_load, host->peak_by_sm[sm]);
    g_autofree double *joined = g_new(double, host->sm_id_count);
    count = 0;
    for (size_t sm = 0; sm < host->sm_id_count; sm++)
        if (host->peak_by_sm[sm] == least_load)
            joined[count++] = peaks[sm];
    return (uint32_t)occplan_median(joined, count);
}
