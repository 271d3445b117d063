/* Matmul configs: one in full, or many in order. */
#ifndef OCCPLAN_REPORT_MATMUL_H
#define OCCPLAN_REPORT_MATMUL_H

#include "report/reports.h"

static const char *const spill_risk_names[] = {"unlikely", "possible", "likely"};

void report_matmul(document *doc, const occplan_gpu *gpu, const occplan_matmul_plan *plan);
json_t *json_of_matmul(const occplan_gpu *gpu, const occplan_matmul_plan *plan);

typedef struct {
    const occplan_gpu *gpu;
    const occplan_matmul *matmul;
    const occplan_matmul_config *configs;
    const occplan_matmul_rank *ranks;
    size_t count, shown;
} ranking;

void report_ranking(document *doc, const ranking *r);
json_t *json_of_ranking(const ranking *r);

#endif
