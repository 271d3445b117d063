#include "explain/inquiry.h"

#include "launch/writing.h"

typedef struct {
    occplan_explanation public;
    GPtrArray *idle;
} whole_explanation;

const char *occplan_what_fits(const inquiry *q)
{
    const occplan_residency *planned = q->planned;
    const char *limiters = occplan_limiter_phrase(planned->limiters, q->causes);
    if (!q->gpu->sms)
        return TEXT(q, "an SM has room for %u block%s (limited by %s)", planned->blocks_per_sm,
                    occplan_plural(planned->blocks_per_sm), limiters);
    return TEXT(q, "%s%" PRIu64 " block%s fit%s at once (%u per SM on %u SMs, limited by %s)",
                planned->upper_bound ? "at most " : "", planned->concurrent_blocks,
                occplan_plural(planned->concurrent_blocks),
                planned->concurrent_blocks == 1 ? "s" : "", planned->blocks_per_sm, q->gpu->sms,
                limiters);
}

static void explain_refusal(inquiry *q, bool was_refused)
{
    occplan_findings_extend(q->causes, q->result->plan->findings);
    q->result->limits_explain_it = was_refused;
    q->result->verdict = was_refused
                             ? "Resource limits explain it: this launch cannot run."
                             : "The launch as given cannot run at all, so it is not the one "
                               "that was seen: check its figures and the GPU.";
}

static void lead_with_missing_image(inquiry *q, const occplan_finding *reason)
{
    CAUSE(q, CODE_NO_IMAGE, OCCPLAN_CERTAIN, "%s", reason->message)->fix =
        reason->fix ? TEXT(q, "%s", reason->fix) : NULL;
    occplan_put_last_cause_first(q);
    q->result->limits_explain_it = 0;
    q->result->verdict =
        TEXT(q,
             "This GPU cannot load the kernel from that file, so either the "
             "launch failed or another build ran. If its figures were the same: %s",
             q->result->verdict);
}

/* It holds whatever the occupancy is, so it comes before what the slots show. */
static void lead_with_block_rate(inquiry *q)
{
    const occplan_trace_summary *seen = q->trace ? occplan_trace_summarize(q->trace) : NULL;
    uint64_t taken = seen ? seen->last_end_ns - seen->first_start_ns : q->seen->kernel_ns;
    const occplan_finding *fine = occplan_findings_find(q->causes, CODE_AS_EXPECTED);
    if ((q->trace && q->trace->block_count < dim_count(q->launch->grid)) ||
        !occplan_note_block_rate(q->gpu, q->launch, (double)taken, q->causes))
        return;
    occplan_put_last_cause_first(q);
    g_ptr_array_remove(q->causes->items, (void *)fine);
    q->result->verdict =
        TEXT(q, "The kernel takes about as long as the GPU needs to start its blocks.%s%s",
             fine ? "" : " ", fine ? "" : q->result->verdict);
}

static occplan_status check_observation(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                        const occplan_observation *seen, occplan_error *error)
{
    bool whole_gpu = seen->blocks || seen->timings || seen->trace;
    if (!(seen->achieved_occupancy >= 0 && seen->achieved_occupancy <= 1 &&
          seen->sm_activity >= 0 && seen->sm_activity <= 1 && seen->waves >= 0 &&
          seen->waves <= (double)INT64_MAX))
        return BAD_INPUT(error, "achieved_occupancy and sm_activity must be from 0 to 1, and waves "
                                "at least 0");
    if (!whole_gpu && !seen->blocks_per_sm && seen->achieved_occupancy == 0)
        return BAD_INPUT(error, "nothing was observed: give a block count, an achieved occupancy, "
                                "timings or a trace");
    if (seen->streams > 1 && (seen->trace || !whole_gpu))
        return BAD_INPUT(error, "streams: needs the blocks seen on the whole GPU, or timings");
    if (seen->streams > 1 && !launch->grid.x)
        return BAD_INPUT(error, "streams: needs the grid of one kernel");
    if (whole_gpu && !gpu->sms)
        return BAD_INPUT(error, "%s has no SM count; name a GPU or give its SMs", gpu->name);
    if (seen->blocks > INT32_MAX || seen->blocks_per_sm > INT32_MAX)
        return BAD_INPUT(error, "the observed block count is too large");
    return OCCPLAN_OK;
}

occplan_status occplan_explain(const occplan_gpu *gpu, const occplan_launch *launch,
                               const occplan_observation *observation,
                               occplan_explanation **explanation, occplan_error *error)
{
    if (!gpu || !explanation)
        return BAD_INPUT(error, "the GPU or the output is NULL");
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    TRY(occplan_read_sized(&seen, sizeof seen, SIZE_THROUGH(occplan_observation, solo_ns),
                           observation, "occplan_observation", error));
    occplan_launch checked;
    TRY(occplan_read_sized_launch(launch, &checked, error));
    TRY(check_observation(&gpu->info, &checked, &seen, error));
    if (seen.trace && !seen.solo_ns)
        seen.solo_ns = seen.trace->solo_ns;
    int64_t local_bytes = seen.local_bytes || seen.no_local_memory
                              ? (int64_t)MIN(seen.local_bytes, OCCPLAN_HUGE)
                          : seen.trace ? seen.trace->local_bytes
                                       : -1;
    if (!checked.spill_bytes && local_bytes > 0)
        checked.spill_bytes = (uint64_t)local_bytes;
    occplan_plan *plan = NULL;
    TRY(occplan_plan_launch(gpu, &checked, &plan, error));

    whole_explanation *whole = g_new0(whole_explanation, 1);
    whole->idle = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) weights = g_array_new(FALSE, FALSE, sizeof(double));
    inquiry q = {.gpu = &gpu->info,
                 .launch = plan->launch,
                 .planned = plan->residency,
                 .trace = seen.trace,
                 .seen = &seen,
                 .local_bytes = local_bytes,
                 .weights = weights,
                 .idle = whole->idle,
                 .result = &whole->public,
                 .causes = occplan_findings_new(),
                 .ruled_out = occplan_findings_new()};
    *q.result = (occplan_explanation){.plan = plan,
                                      .findings = q.causes,
                                      .ruled_out = q.ruled_out,
                                      .achieved_occupancy = -1,
                                      .slot_use = -1};
    checked.grid = (occplan_dim3){0, 0, 0};
    g_autofree char *flags = occplan_launch_to_flags(&checked);
    q.flags = flags;

    if (!plan->residency->launchable)
        explain_refusal(&q, seen.trace && seen.trace->launch_error);
    else if (seen.trace)
        occplan_explain_trace(&q);
    else if (seen.timings)
        occplan_explain_timings(&q, seen.timings);
    else if (seen.blocks || seen.blocks_per_sm)
        occplan_explain_count(&q, seen.blocks, seen.blocks_per_sm);
    else
        occplan_explain_profile(&q);
    if (plan->residency->launchable)
        lead_with_block_rate(&q);
    if (seen.no_image)
        lead_with_missing_image(&q, seen.no_image);
    *explanation = q.result;
    return OCCPLAN_OK;
}

void occplan_explanation_free(occplan_explanation *explanation)
{
    if (!explanation)
        return;
    occplan_plan_free((occplan_plan *)explanation->plan);
    occplan_findings_free((occplan_findings *)explanation->findings);
    occplan_findings_free((occplan_findings *)explanation->ruled_out);
    g_ptr_array_unref(((whole_explanation *)explanation)->idle);
    g_free(explanation);
}
