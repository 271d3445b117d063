/* Explaining a trace: first whether the blocks were resident as planned, then how they fared. */
#include "explain/inquiry.h"

#include "support/statistics.h"
#include "trace/trace.h"

/* Blocks this brief end about as fast as the GPU can start them, so they never fill it. */
enum {
    BRIEF_BLOCK_NS = 5000,
    LEAST_TICKS_PER_BLOCK = 4
};

typedef struct {
    uint32_t typical; /* the median peak of the SMs in use */
    uint32_t at_typical;
    uint32_t late; /* SMs whose first block started half a block's time after the first */
} sm_loads;

static sm_loads measure_sms(const occplan_trace *trace, const occplan_trace_summary *seen)
{
    g_autofree double *peaks = g_new(double, seen->sm_id_count);
    g_autofree bool *prompt = g_new0(bool, seen->sm_id_count);
    for (size_t i = 0; i < trace->block_count; i++)
        prompt[trace->blocks[i].sm] |=
            trace->blocks[i].start_ns - seen->first_start_ns <=
            MAX(seen->median_block_ns / 2, BRIEF_BLOCK_NS) + seen->timer_step_ns;
    sm_loads loads = {0};
    size_t used = 0;
    for (size_t sm = 0; sm < seen->sm_id_count; sm++)
        if (seen->peak_by_sm[sm]) {
            peaks[used++] = seen->peak_by_sm[sm];
            loads.late += !prompt[sm];
        }
    loads.typical = (uint32_t)occplan_median(peaks, used);
    for (size_t i = 0; i < used; i++)
        loads.at_typical += peaks[i] == loads.typical;
    return loads;
}

/* On an SM that is kept busy, a resident block can wait long for its first instruction, and so seem
 * to start late. Such SMs get through as many blocks as those that are seen to be full. */
static bool only_seems_emptier(const inquiry *q, const occplan_trace_summary *seen)
{
    double sms[2] = {0};
    double blocks[2] = {0};
    for (size_t sm = 0; sm < seen->sm_id_count; sm++)
        sms[seen->peak_by_sm[sm] == q->planned->blocks_per_sm] += seen->peak_by_sm[sm] > 0;
    for (size_t i = 0; i < q->trace->block_count; i++)
        blocks[seen->peak_by_sm[q->trace->blocks[i].sm] == q->planned->blocks_per_sm]++;
    return !q->trace->hold_ns && !q->launch->cluster.x && seen->sms_used >= q->gpu->sms &&
           sms[0] > 0 && 10 * sms[1] >= seen->sms_used &&
           blocks[0] / sms[0] >= 0.9 * blocks[1] / sms[1];
}

static bool is_too_coarse(const occplan_trace_summary *seen)
{
    /* A step as long as a whole block is a made-up or rounded time, not a tick. */
    return seen->median_block_ns < LEAST_TICKS_PER_BLOCK * MIN(seen->timer_step_ns, 2000);
}

static void blame_brevity(inquiry *q, const occplan_trace_summary *seen)
{
    occplan_finding *finding =
        CAUSE(q, CODE_SHORT_BLOCKS, OCCPLAN_LIKELY,
              "The blocks end about as fast as the GPU starts them, so it never fills.");
    finding->evidence = TEXT(
        q, "The median block lasts %" PRIu64 " ns, on a timer that ticks every %" PRIu64 " ns.",
        seen->median_block_ns, seen->timer_step_ns);
    finding->experiment = "Trace again with ten times the work in each block.";
    finding->fix = "Use fewer blocks, each looping over more of the data.";
}

static void explain_shortfall(inquiry *q, const occplan_trace_summary *seen, sm_loads loads)
{
    const occplan_residency *planned = q->planned;
    uint64_t size = dim_count(q->launch->cluster);
    bool even = loads.at_typical * 10 >= seen->sms_used * 9;
    bool full_sms = loads.typical >= planned->blocks_per_sm;
    const char *queue = TEXT(q, "%" PRIu64 " block%s started late", seen->late_blocks,
                             occplan_plural(seen->late_blocks));
    if (planned->upper_bound && size > 1 && full_sms && 4 * seen->sms_used > 3 * q->gpu->sms) {
        occplan_finding *finding =
            CAUSE(q, CODE_CLUSTER_GROUPS, OCCPLAN_LIKELY,
                  "A cluster must fit inside one group of SMs, and the groups leave some over.");
        finding->evidence = TEXT(q, "%s while the SMs in use were full.", queue);
        finding->experiment = "Run again without the cluster attribute.";
        finding->fix = "Try clusters of 2, or the load-balancing policy.";
        return;
    }
    /* Clusters leave a few SMs out by themselves. */
    if (seen->sms_used * (uint64_t)planned->blocks_per_sm <
            MIN(planned->concurrent_blocks, q->trace->block_count) &&
        (full_sms || seen->median_block_ns >= BRIEF_BLOCK_NS))
        occplan_blame_fewer_sms(q, OCCPLAN_MEASURED, seen->sms_used,
                                TEXT(q,
                                     "%s, while %u SMs never ran one. A kernel that outlasted this "
                                     "one on those SMs would look the same.",
                                     queue, q->gpu->sms - seen->sms_used));
    if (!full_sms && even && seen->measured_blocks_per_sm == loads.typical)
        occplan_suspect_resources(q, loads.typical);
    if (!has_cause(q) && (seen->median_block_ns < BRIEF_BLOCK_NS || is_too_coarse(seen)))
        blame_brevity(q, seen);
    else if (!full_sms || !has_cause(q))
        occplan_blame_other_kernel(q, has_cause(q) && even ? OCCPLAN_POSSIBLE : OCCPLAN_LIKELY,
                                   TEXT(q, "%s, and %u of %u SMs peaked at %u, of the %u that fit.",
                                        queue, loads.at_typical, seen->sms_used, loads.typical,
                                        planned->blocks_per_sm));
    occplan_findings_rank(q->causes);
}

/* The share of the run's slots that stood empty after the last block had started. */
static double tail_loss(const occplan_trace *trace, const occplan_trace_summary *seen)
{
    uint64_t last_start = 0;
    for (size_t i = 0; i < trace->block_count; i++)
        last_start = MAX(last_start, trace->blocks[i].start_ns);
    double slots = (double)seen->measured_concurrent_blocks;
    double idle = slots * (double)(seen->last_end_ns - last_start);
    for (size_t i = 0; i < trace->block_count; i++)
        idle -= (double)(MAX(trace->blocks[i].end_ns, last_start) - last_start);
    return idle / (slots * (double)MAX(seen->last_end_ns - seen->first_start_ns, 1));
}

static void note_tail(inquiry *q, uint64_t capacity, double loss)
{
    occplan_finding *finding =
        occplan_note_wave_tail(dim_count(q->launch->grid), capacity, q->causes);
    if (!finding)
        return;
    finding->confidence = OCCPLAN_MEASURED;
    finding->evidence = TEXT(
        q, "Slots stood empty for %.0f%% of the run after the last block had started.", 100 * loss);
    finding->experiment = "Run again with the grid cut to whole waves.";
}

/* Contention and the tail, the costlier first. */
static void explain_durations(inquiry *q, const occplan_trace_summary *seen, uint64_t capacity)
{
    inquiry aside = *q;
    aside.causes = occplan_findings_new();
    double contention = 0;
    if (is_too_coarse(seen))
        RULE_OUT(q, CODE_COARSE_TIMER, OCCPLAN_CERTAIN,
                 "Block times were not compared: the timer ticks every %" PRIu64
                 " ns, and the median "
                 "block lasts %" PRIu64 " ns.",
                 seen->timer_step_ns, seen->median_block_ns);
    else
        contention = occplan_find_contention(&aside);
    double tail = tail_loss(q->trace, seen);
    if (tail >= contention && tail >= 0.05)
        note_tail(q, capacity, tail);
    for (size_t i = 0; occplan_findings_at(aside.causes, i); i++)
        occplan_findings_copy(q->causes, occplan_findings_at(aside.causes, i));
    if (tail < contention && tail >= 0.05)
        note_tail(q, capacity, tail);
    occplan_findings_free(aside.causes);
}

static void explain_full_gpu(inquiry *q, const occplan_trace_summary *seen, sm_loads loads)
{
    if (seen->late_blocks)
        occplan_name_known_limits(q);
    else
        RULE_OUT(q, CODE_FEWER_SMS, OCCPLAN_MEASURED,
                 "Nothing queued: every block started before any ended.");
    /* Clusters reach the small groups of SMs late by themselves. */
    if (loads.late * 10 > seen->sms_used && !q->launch->cluster.x)
        occplan_blame_other_kernel(
            q, OCCPLAN_LIKELY,
            TEXT(q, "%u of %u SMs got their first block late.", loads.late, seen->sms_used));
}

static bool slows_blocks(finding_code cause)
{
    return cause == CODE_TPC_CONTENTION || cause == CODE_SM_CONTENTION ||
           cause == CODE_GPU_CONTENTION || cause == CODE_OTHER_KERNEL;
}

void occplan_explain_trace(inquiry *q)
{
    const occplan_trace_summary *seen = occplan_trace_summarize(q->trace);
    if (q->trace->launch_error) {
        q->result->verdict =
            "Resource limits do not explain it: the launch should run, but was refused.";
        occplan_give_up(q, TEXT(q, "CUDA said: %s", q->trace->launch_error));
        return;
    }
    uint64_t observed = q->result->observed_blocks = seen->measured_concurrent_blocks;
    uint64_t expected = MIN(q->planned->concurrent_blocks, q->trace->block_count);
    sm_loads loads = measure_sms(q->trace, seen);
    /* Blocks come and go, so the peak may miss a full GPU by a few; then nearly every SM is full.
     */
    bool nearly_full = observed * 100 >= expected * 90 &&
                       loads.typical == q->planned->blocks_per_sm &&
                       loads.at_typical >= q->gpu->sms && !q->launch->cluster.x;
    bool surplus = seen->measured_blocks_per_sm > q->planned->blocks_per_sm;
    bool as_planned = !surplus && (observed >= expected || nearly_full);
    if (!surplus && !as_planned && only_seems_emptier(q, seen)) {
        as_planned = true;
        RULE_OUT(q, CODE_OTHER_KERNEL, OCCPLAN_LIKELY,
                 "The SMs that show fewer blocks finished as many as the full ones. On a busy SM a "
                 "resident block "
                 "waits for its first instruction, so the trace records its start late.");
    }
    if (seen->disturbed)
        occplan_blame_other_kernel(q, OCCPLAN_MEASURED, "The probe's blocks were interrupted.");
    if (surplus)
        occplan_suspect_surplus(q, seen->measured_blocks_per_sm);
    else if (as_planned)
        explain_full_gpu(q, seen, loads);
    else
        explain_shortfall(q, seen, loads);
    if (!surplus)
        explain_durations(q, seen, as_planned ? q->planned->concurrent_blocks : observed);

    const occplan_finding *first = occplan_findings_at(q->causes, 0);
    bool slowed = first && slows_blocks(occplan_code_of(first));
    q->result->limits_explain_it = as_planned && !slowed;
    q->result->verdict = TEXT(q, "%s: %s, %s the trace shows %" PRIu64 " at once%s.",
                              !first                         ? "Nothing is amiss"
                              : q->result->limits_explain_it ? "Resource limits explain it"
                                                             : "Resource limits do not explain it",
                              occplan_what_fits(q), as_planned ? "and" : "but", observed,
                              as_planned && slowed ? ", but they are slowed" : "");
    if (!first)
        CAUSE(q, CODE_AS_EXPECTED, OCCPLAN_MEASURED, "The blocks ran as planned.")->evidence =
            TEXT(q, "%zu blocks ran on %u SMs, and the median one took %.1f us.",
                 q->trace->block_count, seen->sms_used, (double)seen->median_block_ns / 1e3);
    occplan_judge_distortion(q);
}
