/* From the flags of `plan` and `probe` to their results. */
#include "answers/answers.h"

#include "answers/experiments/live.h"
#include "answers/launch/one_launch.h"
#include "launch/writing.h"
#include "support/names.h"

occplan_status ask_plan(question *q, answer *a)
{
    uint64_t target_blocks = 0;
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    const occplan_gpu *from_file = NULL;
    const GPtrArray *gpus = NULL;
    TRY(read_launch(q, false, &launch, &from_file));
    TRY(choose_gpus(q, from_file, launch.cluster.x != 0, &gpus));
    TRY(flag_count(q, "target-blocks", 1, INT32_MAX, &target_blocks));
    TRY(flag_count(q, "spills", 0, INT32_MAX, &launch.spill_bytes));
    launch.spills_known |= flag(q, "spills") != NULL;
    for (size_t i = 0; i < gpus->len; i++) {
        const planned *p = NULL;
        TRY(plan_launch(q, gpus->pdata[i], &launch, (uint32_t)target_blocks, &p));
        bool stated = q->as_stated && !p->plan->residency->launchable;
        gate_launch(q, p->gpu, &launch, stated ? occplan_findings_at(p->plan->findings, 0) : NULL);
    }
    return list_plans(q, occplan_launch_to_flags(&launch), a);
}

static occplan_status replay(question *q, const occplan_trace **trace)
{
    for (size_t i = 0; occplan_launch_key(i); i++) {
        g_autofree char *name = occplan_flag_name(occplan_launch_key(i));
        TRY(refuse_flags(
            q, NAMES(name, "from", "gpu", "arch", "device", "sms", "mig"),
            "a trace has its own GPU and launch; to change them, use occplan explain"));
    }
    ignore_flags(q, NAMES("kernel"), "a trace has one kernel");
    TRY(start_survey(q));
    return load_trace(q, trace);
}

static occplan_status launch_probe(question *q, const occplan_trace **trace)
{
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    const occplan_gpu *from_file = NULL;
    TRY(read_launch(q, true, &launch, &from_file));
    TRY(probe_launch(q, &launch, trace));
    if (launch.regs && launch.regs != (*trace)->launch->regs)
        warn(q,
             "the probe kernel has %u registers; only counts from 24 to 255 that the block size "
             "allows are met exactly",
             (*trace)->launch->regs);
    return OCCPLAN_OK;
}

occplan_status ask_probe(question *q, answer *a)
{
    const occplan_trace *trace = NULL;
    const planned *p = NULL;
    TRY((flag(q, "trace") ? replay : launch_probe)(q, &trace));
    TRY(plan_probe(q, trace, flag(q, "grid"), &p));
    gate_launch(q, p->gpu, p->plan->launch, NULL);
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    *a = (answer){p, .no = !seen->agrees || seen->disturbed || trace->launch_error};
    return finish_gates(q, a);
}
