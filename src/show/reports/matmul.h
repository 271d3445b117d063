/* Matmul configs: one in full, or many in order. */
#ifndef OCCPLAN_CLI_REPORT_MATMUL_H
#define OCCPLAN_CLI_REPORT_MATMUL_H

#include "matmul/ranking.h"
#include "show/reports/reports.h"

void report_matmul(document *doc, const occplan_gpu *gpu, const occplan_matmul_plan *plan);
void report_ranking(document *doc, const ranking *r);

#endif
