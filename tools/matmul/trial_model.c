/* The library's own time model under trial constants, for fit_model.py. */
#include "autoptr.h"
#include "matmul/timing.h"

/* `settings` has keys and values in turn, and ends with NULL. False when nothing can be ranked. */
bool trial_ranks(const matmul_constants *constants, const char *gpu_name,
                 const char *const *settings, const occplan_matmul_config *configs, size_t count,
                 occplan_matmul_rank *ranks)
{
    g_autoptr(occplan_gpu) gpu = NULL;
    occplan_matmul matmul = OCCPLAN_MATMUL_INIT;
    for (; *settings; settings += 2)
        if (occplan_matmul_set(&matmul, NULL, settings[0], settings[1], NULL) != OCCPLAN_OK)
            return false;
    return occplan_gpu_find(NULL, gpu_name, &gpu, NULL) == OCCPLAN_OK &&
           occplan_rank_with(constants, gpu, &matmul, configs, count, ranks, NULL) == OCCPLAN_OK;
}
