/* The results of `sweep`, `verify` and `pipes`. */
#ifndef OCCPLAN_ANSWERS_EXPERIMENTS_EXPERIMENTS_H
#define OCCPLAN_ANSWERS_EXPERIMENTS_EXPERIMENTS_H

#include "answers/launch/planned.h"
#include "device/experiments.h"

#include <glib.h>

typedef struct {
    const char *workload;
    double error;                                 /* against the CPU; negative when not checked */
    const occplan_timings *timings;               /* in microseconds */
    uint64_t alone_ns, same_tpc_ns, other_tpc_ns; /* 0: not measured */
    const planned *run;                           /* the trace that tells most, explained */
} swept_workload;

typedef struct {
    const swept_workload *workloads;
    size_t count;
} sweep;

/* Random probes against the model. */
typedef struct {
    const occplan_gpu *gpu;
    bool pairs;
    uint64_t seed, count; /* without the disturbed ones */
    uint64_t refused, disturbed, api_mismatches;
    GPtrArray *mismatches; /* commands that repeat them */
} verification;

/* In multiply-adds per clock per SM, and 0 when unknown, unless it says otherwise. */
typedef struct {
    int32_t peak; /* as the catalog has it: 0 where there is no such unit */
    double peak_tera_operations, measured;
} unit_rate;

typedef struct {
    const occplan_pipe_mix *measured;
    const char *names[2];
    /* 0: the two times add. 1: the shorter one is free. Not clamped, so that noise and harm show.
     */
    double overlap[MIX_WAY_COUNT];
} mixed_units;

typedef struct {
    const occplan_gpu *gpu;
    const occplan_pipe_results *measured; /* or NULL */
    unit_rate rates[OCCPLAN_RATE_TENSOR_FP8 + 1];
    mixed_units mixes[PIPE_MOST_MIXES];
    size_t mix_count;
    double least_overlap, most_overlap; /* of tensor and FP32 work */
} pipes;

#endif
