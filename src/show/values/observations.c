/* What probing and explaining give. */
#include "show/values/values.h"

RECORD(Counts, int64_t, "Blocks that run at once.")
{
    MAYBE(blocks_per_sm, count, r[0], AS_USUAL);
    MAYBE(concurrent_blocks, count, r[1], AS_USUAL);
}

RECORD(ApiCounts, occplan_trace, "What the CUDA runtime's occupancy calls say.")
{
    MAYBE(blocks_per_sm, count, r->api_blocks_per_sm, AS_USUAL);
    MAYBE(clusters, count, r->api_clusters, "Clusters on the whole GPU.");
}

RECORD(Probe, planned, "What `probe` gives: a plan, and what the GPU did with the same launch.")
{
    const occplan_trace_summary *seen = occplan_trace_summarize(r->trace);
    const int64_t counts[][2] = {
        {seen->predicted_blocks_per_sm, (int64_t)seen->predicted_concurrent_blocks},
        {seen->measured_blocks_per_sm, (int64_t)seen->measured_concurrent_blocks}};
    MAIN(gpu, agrees, predicted, measured);
    INCLUDE(PlanRecord, r);
    VALUE(predicted, Counts, counts[0], "What the model says.");
    VALUE(measured, Counts, counts[1], "What was counted.");
    VALUE(api, ApiCounts, r->trace, "What the CUDA runtime says.");
    VALUE(agrees, flag, seen->agrees, "Whether the GPU did as predicted.");
    VALUE(disturbed, flag, seen->disturbed, "Whether other work interrupted it.");
    MAYBE(launch_error, text, r->trace->launch_error, "CUDA's error, if it refused the launch.");
    MAYBE(driver, text, r->trace->driver, "The driver's version.");
    MAYBE(source, text, r->trace->source, "What made the trace.");
    LIST(blocks_by_sm, count, seen->sm_id_count, seen->peak_by_sm[i],
         "The most blocks at once on each SM.");
}

RECORD(IdleShare, occplan_idle_share, "One cause of idle block slots.")
{
    VALUE(code, text, r->code, "The code of its finding.");
    VALUE(share, share, r->share, "Its share of all slot time.");
}

GROUP(SlotUse, occplan_explanation, "What a trace or a profile adds.")
{
    MAYBE(achieved_occupancy, share, r->achieved_occupancy, "The occupancy that was reached.");
    MAYBE(slot_use, share, r->slot_use, "The share of the block slots' time that was used.");
    MAYBE_LIST(idle, IdleShare, r->slot_use < 0 ? -1 : (int64_t)r->idle_count, r->idle[i],
               "The causes of the rest of that time.");
}

RECORD(Explanation, planned,
       "What `explain` gives: a plan whose `findings` are the causes, the likeliest first.")
{
    const occplan_explanation *e = r->explanation;
    MAIN(gpu, verdict, findings);
    INCLUDE(PlanRecord, r);
    VALUE(ruled_out, findings, e->ruled_out, "Causes that the evidence speaks against.");
    VALUE(notes, findings, e->plan->findings, "The findings of the plan itself.");
    VALUE(verdict, text, e->verdict, "The conclusion.");
    VALUE(limits_explain_it, flag, e->limits_explain_it,
          "Whether the SM's limits alone give what was seen.");
    MAYBE(observed_blocks, count, known(e->observed_blocks), "The blocks that were seen at once.");
    INCLUDE(SlotUse, e);
    MAYBE(slot_use_inferred, share, e->slot_use < 0 ? -1 : e->slot_use_inferred,
          "The part of `slot_use` that was inferred, not seen.");
}
