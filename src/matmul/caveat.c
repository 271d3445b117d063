/* Whether the time model was measured on a problem like this one. */
#include "matmul/timing.h"

/* The kernels in tests/data/triton. fp16 stands for bf16 too. */
static const struct {
    occplan_dtype dtype;
    occplan_layout layout;
    bool persistent_tma;
} measured[] = {
    {OCCPLAN_FP16, OCCPLAN_LAYOUT_RR, false}, {OCCPLAN_FP16, OCCPLAN_LAYOUT_RC, false},
    {OCCPLAN_FP16, OCCPLAN_LAYOUT_RC, true},  {OCCPLAN_FP8, OCCPLAN_LAYOUT_RC, false},
    {OCCPLAN_INT8, OCCPLAN_LAYOUT_RC, false}, {OCCPLAN_TF32, OCCPLAN_LAYOUT_RR, false},
};

static bool was_measured(const matmul_problem *problem)
{
    const occplan_matmul *matmul = &problem->matmul;
    if (!problem->style->fitted || matmul->unaligned || problem->mixed ||
        matmul->accumulate != problem->type->sums || !has_usual_result_size(problem) ||
        problem->tma != (matmul->persistent != 0))
        return false;
    uint32_t dtype = matmul->dtype == OCCPLAN_BF16 ? OCCPLAN_FP16 : matmul->dtype;
    for (size_t i = 0; i < G_N_ELEMENTS(measured); i++)
        if (measured[i].dtype == dtype && measured[i].layout == matmul->layout &&
            measured[i].persistent_tma == problem->tma)
            return true;
    return false;
}

const char *occplan_matmul_caveat(const occplan_gpu *gpu, const occplan_matmul *matmul)
{
    matmul_problem problem;
    if (occplan_read_matmul(gpu, matmul, &problem, NULL) != OCCPLAN_OK)
        return NULL;
    if (!g_str_equal(gpu->info.id, occplan_matmul_fitted_gpu) ||
        gpu->info.sms != gpu->info.total_sms)
        return occplan_matmul_other_gpu_caveat;
    return was_measured(&problem)
               ? NULL
               : "The time model was not fitted on this combination of style, types, layout, "
                 "alignment and loads: the times and their order are unmeasured here.";
}

const char *occplan_configs_caveat(const occplan_gpu *gpu, const occplan_matmul *matmul,
                                   const occplan_matmul_config *configs, size_t count)
{
    const char *caveat = occplan_matmul_caveat(gpu, matmul);
    for (size_t i = 0; !caveat && i < count; i++)
        if (configs[i].split_k > 1 || configs[i].cluster_m > 1 || configs[i].cluster_n > 1)
            caveat = "The time model was not fitted on split-K or clusters: the times of configs "
                     "that use them are unmeasured.";
    return caveat;
}
