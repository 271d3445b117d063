/* Many configs in order, as it is shown. */
#ifndef OCCPLAN_MATMUL_RANKING_H
#define OCCPLAN_MATMUL_RANKING_H

#include <occplan/matmul.h>

typedef struct {
    const occplan_gpu *gpu;
    const occplan_matmul *matmul;
    const occplan_matmul_config *configs;
    const occplan_matmul_rank *ranks;
    size_t count, shown;
    const char *caveat; /* from configs_caveat */
} ranking;

/* Why the times of these configs are in doubt, or NULL. */
static inline const char *configs_caveat(const occplan_gpu *gpu, const occplan_matmul *matmul,
                                         const occplan_matmul_config *configs, size_t count)
{
    const char *caveat = occplan_matmul_caveat(gpu, matmul);
    for (size_t i = 0; !caveat && i < count; i++)
        if (configs[i].split_k > 1 || configs[i].cluster_m > 1 || configs[i].cluster_n > 1)
            caveat = "The time model was not fitted on split-K or clusters: the times of configs "
                     "that use them are unmeasured.";
    return caveat;
}

static const char *const spill_risk_names[] = {"unlikely", "possible", "likely"};

#endif
