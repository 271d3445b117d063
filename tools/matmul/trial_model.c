/* The library's own time model under trial constants, for fit_model.py. */
#include "autoptr.h"
#include "matmul/timing.h"

/* Writes the time of each config, in the configs' order. False when they cannot be ranked. */
bool trial_times(const matmul_constants *constants, const uint32_t shape[3],
                 const occplan_matmul_config *configs, size_t count, double *times)
{
    g_autoptr(occplan_gpu) gpu = NULL;
    g_autofree occplan_matmul_rank *ranks = g_new(occplan_matmul_rank, count);
    occplan_matmul matmul = {.size = sizeof matmul, .m = shape[0], .n = shape[1], .k = shape[2]};
    if (occplan_gpu_find(NULL, "h100-sxm", &gpu, NULL) != OCCPLAN_OK ||
        occplan_rank_with(constants, gpu, &matmul, configs, count, ranks, NULL) != OCCPLAN_OK)
        return false;
    for (size_t i = 0; i < count; i++)
        times[ranks[i].index] = ranks[i].microseconds;
    return true;
}
