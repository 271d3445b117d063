/* Reports on `occplan sweep` and `occplan pipes`. */
#ifndef OCCPLAN_REPORT_EXPERIMENTS_H
#define OCCPLAN_REPORT_EXPERIMENTS_H

#include "device/experiments.h"
#include "report/reports.h"

typedef struct {
    const char *workload;
    double error;                                 /* against the CPU; negative when not checked */
    occplan_timings *timings;                     /* in microseconds */
    uint64_t alone_ns, same_tpc_ns, other_tpc_ns; /* 0: not measured */
    occplan_trace *trace;                         /* the run that tells most */
    occplan_explanation *explanation;             /* of that trace */
} sweep_result;

void report_sweep(document *doc, const sweep_result *results, size_t count);
json_t *json_of_sweep(const sweep_result *results, size_t count);

/* `results` is NULL when nothing was measured. */
void report_pipes(document *doc, const occplan_gpu *gpu, const occplan_pipe_results *results);
json_t *json_of_pipes(const occplan_gpu *gpu, const occplan_pipe_results *results);

#endif
