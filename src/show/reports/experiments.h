/* Reports on `occplan sweep`, `occplan pipes` and `occplan verify`. */
#ifndef OCCPLAN_CLI_REPORT_EXPERIMENTS_H
#define OCCPLAN_CLI_REPORT_EXPERIMENTS_H

#include "device/experiments.h"
#include "show/reports/reports.h"

void report_sweep(document *doc, const sweep_result *results, size_t count);

/* `results` is NULL when nothing was measured. */
void report_pipes(document *doc, const occplan_gpu *gpu, const occplan_pipe_results *results);

void report_verification(document *doc, const verify_result *result);

#endif
