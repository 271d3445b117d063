#include "answers/launch/planning.h"

#include "matmul/matmul.h"

static const planned *keep_planned(question *q, planned p)
{
    p.origin = q->origin.name ? &q->origin : NULL;
    planned *kept = KEEP_COPY(q, p);
    g_ptr_array_add(q->plans, kept);
    return kept;
}

static const occplan_residency *without_blocks(question *q, const occplan_residency *residency)
{
    occplan_residency none = *residency;
    none.concurrent_blocks = none.blocks_per_sm = none.launchable = none.upper_bound = 0;
    none.occupancy = 0;
    return KEEP_COPY(q, none);
}

/* The figures of a message may fit although it says that the kernel failed. */
static const occplan_plan *heed_message(question *q, const occplan_gpu *gpu,
                                        const occplan_plan *plan)
{
    if (!q->as_stated || !plan->residency->launchable ||
        !occplan_fails_on(q->kernel, occplan_gpu_describe(gpu)->arch))
        return plan;
    occplan_findings *findings = KEEP(q, occplan_findings_new(), occplan_findings_free);
    occplan_findings_add(findings, build_of(q->kernel)->failure.code, OCCPLAN_CERTAIN, "%s",
                         q->kernel->note);
    occplan_plan refused = *plan;
    refused.residency = without_blocks(q, plan->residency);
    refused.findings = findings;
    refused.gain_count = refused.try_count = 0;
    refused.headroom_regs = refused.headroom_smem = -1;
    return KEEP_COPY(q, refused);
}

occplan_status plan_launch(question *q, const occplan_gpu *gpu, const occplan_launch *launch,
                           uint32_t target_blocks, const planned **result)
{
    occplan_plan *plan = NULL;
    TRY(occplan_plan_launch(gpu, launch, &plan, q->error));
    planned p = {.gpu = gpu, .plan = heed_message(q, gpu, KEEP(q, plan, occplan_plan_free))};
    if (target_blocks) {
        block_target target =
            occplan_find_block_target(occplan_gpu_describe(gpu), plan->launch, target_blocks);
        p.target = KEEP_COPY(q, target);
    }
    *result = keep_planned(q, p);
    return OCCPLAN_OK;
}

void note_assumed_smem(const planned *p)
{
    occplan_findings_add((occplan_findings *)p->plan->findings, CODE_SMEM_ASSUMED, OCCPLAN_POSSIBLE,
                         "Dynamic shared memory is chosen at each launch, so the kernel does not "
                         "say how much it needs. None is assumed.")
        ->fix = "Pass the size as smem, or smem=0 if it has none.";
}

occplan_status plan_tile(question *q, const occplan_gpu *gpu, const occplan_matmul *matmul,
                         const occplan_matmul_config *config, const planned **result)
{
    occplan_matmul_plan *tile = NULL;
    TRY(occplan_plan_matmul(gpu, matmul, config, &tile, q->error));
    KEEP(q, tile, occplan_matmul_plan_free);
    occplan_plan plan = *tile->plan;
    bool refused = occplan_matmul_refusal(tile);
    if (refused)
        plan.residency = without_blocks(q, plan.residency);
    /* Whichever list says why it cannot launch comes first. */
    bool config_first = refused || tile->launchable;
    occplan_findings *findings = KEEP(q, occplan_findings_new(), occplan_findings_free);
    occplan_findings_extend(findings, config_first ? tile->findings : plan.findings);
    occplan_findings_extend(findings, config_first ? plan.findings : tile->findings);
    plan.findings = findings;
    *result = keep_planned(q, (planned){gpu, KEEP_COPY(q, plan), .matmul = tile});
    return OCCPLAN_OK;
}

occplan_status explain_launch(question *q, const occplan_gpu *gpu, const occplan_launch *launch,
                              const occplan_observation *seen, const planned **result)
{
    occplan_explanation *explanation = NULL;
    TRY(occplan_explain(gpu, launch, seen, &explanation, q->error));
    KEEP(q, explanation, occplan_explanation_free);
    occplan_plan plan = *explanation->plan;
    plan.findings = explanation->findings;
    *result = keep_planned(q, (planned){gpu, KEEP_COPY(q, plan), .explanation = explanation,
                                        .trace = seen->trace, .timings = seen->timings});
    return OCCPLAN_OK;
}

occplan_status plan_probe(question *q, const occplan_trace *trace, bool grid_given,
                          const planned **result)
{
    TRY(save_trace(q, trace));
    occplan_launch launch = *trace->launch;
    if (!grid_given && !trace->launch_error)
        launch.grid.x = 0;
    occplan_plan *plan = NULL;
    TRY(occplan_plan_launch(trace->gpu, &launch, &plan, q->error));
    *result =
        keep_planned(q, (planned){trace->gpu, KEEP(q, plan, occplan_plan_free), .trace = trace});
    return OCCPLAN_OK;
}

occplan_status load_trace(question *q, const occplan_trace **trace)
{
    occplan_trace *loaded = NULL;
    if (flag(q, "trace"))
        TRY(occplan_trace_load(flag(q, "trace"), &loaded, q->error));
    *trace = KEEP(q, loaded, occplan_trace_free);
    return OCCPLAN_OK;
}

occplan_status save_trace(question *q, const occplan_trace *trace)
{
    const char *path = flag(q, "save-trace");
    return path ? occplan_trace_save(trace, path, q->error) : OCCPLAN_OK;
}

occplan_status rank_configs(question *q, ranking *r)
{
    occplan_matmul_rank *ranks = KEEP_NEW(q, occplan_matmul_rank, r->count);
    TRY(occplan_rank_matmul(r->gpu, &r->matmul, r->configs, r->count, ranks, q->error));
    occplan_findings *findings = KEEP(q, occplan_findings_new(), occplan_findings_free);
    const char *caveat = occplan_configs_caveat(r->gpu, &r->matmul, r->configs, r->count);
    if (caveat)
        occplan_findings_add(findings, CODE_UNMEASURED, OCCPLAN_POSSIBLE, "%s", caveat);
    r->shown = MIN(r->shown, r->count);
    r->ranks = ranks;
    r->findings = findings;
    return OCCPLAN_OK;
}

occplan_status plan_pair(question *q, kernel_pair *pair)
{
    occplan_corun *corun = NULL;
    TRY(occplan_plan_corun(pair->gpu, &pair->launches[0], &pair->launches[1], &corun, q->error));
    pair->corun = KEEP(q, corun, occplan_corun_free);
    pair->agrees = pair->measured < 0 || pair->measured == corun->second_blocks_per_sm;
    return OCCPLAN_OK;
}
