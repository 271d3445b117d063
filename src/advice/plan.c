#include "advice/tries.h"

typedef struct {
    occplan_plan public;
    occplan_launch launch;
    occplan_residency residency;
    const occplan_gain *gains[MOST_GAINS];
    const occplan_try *tries[MOST_TRIES];
} whole_plan;

const char *occplan_version(void)
{
    return OCCPLAN_VERSION;
}

const char *occplan_resource_name(occplan_resource resource)
{
    static const char *const names[] = {"warps",    "registers", "shared_memory", "blocks",
                                        "barriers", "cluster",   "tensor_memory"};
    return (size_t)resource < G_N_ELEMENTS(names) ? names[resource] : NULL;
}

const char *occplan_limiter_phrase(uint32_t limiters, occplan_findings *findings)
{
    g_autoptr(GString) phrase = g_string_new(NULL);
    for (occplan_resource r = 0; occplan_resource_name(r); r++) {
        if (!(limiters & RESOURCE_BIT(r)))
            continue;
        if (phrase->len)
            g_string_append(phrase, limiters >> (r + 1) ? ", " : " and ");
        g_string_append(phrase, r == OCCPLAN_BLOCKS    ? "block slots"
                                : r == OCCPLAN_CLUSTER ? "the cluster launch"
                                                       : occplan_resource_name(r));
    }
    return occplan_findings_text(findings, "%s", g_strdelimit(phrase->str, "_", ' '));
}

occplan_status occplan_plan_launch(const occplan_gpu *gpu, const occplan_launch *launch,
                                   occplan_plan **plan, occplan_error *error)
{
    if (!gpu || !plan)
        return BAD_INPUT(error, "the GPU or the output is NULL");
    occplan_launch checked;
    TRY(occplan_read_launch(launch, &checked, error));
    const occplan_gpu_info *info = &gpu->info;
    bool choose_threads = checked.threads.x == 0;
    checked = occplan_with_block_size(info, &checked);

    whole_plan *whole = g_new(whole_plan, 1);
    whole->launch = checked;
    whole->residency = occplan_residency_of(info, &checked);
    occplan_findings *findings = occplan_findings_new();
    uint32_t blocks = whole->residency.blocks_per_sm;
    whole->public = (occplan_plan){
        .launch = &whole->launch,
        .residency = &whole->residency,
        .findings = findings,
        .gains = whole->gains,
        .tries = whole->tries,
        .headroom_regs = blocks ? occplan_largest_keeping(info, &checked, KNOB_REGS, MOST_REGS,
                                                          ALL_RESOURCES, blocks)
                                : -1,
        .headroom_smem = blocks ? occplan_smem_headroom(info, &checked, blocks) : -1,
        .threads_chosen = choose_threads,
    };
    whole->public.gain_count =
        occplan_list_gains(info, &whole->public, findings->arena, whole->gains);
    whole->public.try_count = occplan_list_tries(info, &whole->public, findings, whole->tries);
    occplan_note_refusals(info, &whole->public, findings);
    occplan_note_remarks(info, &whole->public, findings);
    *plan = &whole->public;
    return OCCPLAN_OK;
}

void occplan_plan_free(occplan_plan *plan)
{
    if (plan)
        occplan_findings_free((occplan_findings *)plan->findings);
    g_free(plan);
}
