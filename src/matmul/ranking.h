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
    const char *caveat; /* from occplan_matmul_caveat */
} ranking;

static const char *const spill_risk_names[] = {"unlikely", "possible", "likely"};

#endif
