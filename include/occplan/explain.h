/* Why what was seen differs from the plan. */
#ifndef OCCPLAN_EXPLAIN_H
#define OCCPLAN_EXPLAIN_H

#include <occplan/trace.h>

/* This struct comes in arrays and will not grow. */
typedef struct occplan_timing {
    uint64_t blocks;
    double time; /* in any one unit */
} occplan_timing;

/* Kernel time against block count, and the steps in it. */
typedef struct occplan_timings {
    const occplan_timing *points; /* ascending, with the median of repeated counts */
    size_t count;
    const size_t *steps; /* the index of the last point before each step up */
    size_t step_count;
    double noise; /* the typical relative scatter */
} occplan_timings;

OCCPLAN_API occplan_status occplan_timings_new(const occplan_timing *points, size_t count,
                                               occplan_timings **timings, occplan_error *error);

/* From a CSV file with the columns `blocks` and `time`. */
OCCPLAN_API occplan_status occplan_timings_load(const char *path, occplan_timings **timings,
                                                occplan_error *error);
OCCPLAN_API void occplan_timings_free(occplan_timings *timings);

/* What the user saw. Give at least one; the last one given in this order is judged. */
typedef struct occplan_observation {
    uint32_t size;
    uint32_t blocks_per_sm;
    uint64_t blocks; /* at once, on the whole GPU */
    const occplan_timings *timings;
    const occplan_trace *trace;
    uint64_t solo_ns; /* how long one block takes alone, when the trace does not say */
} occplan_observation;

#define OCCPLAN_OBSERVATION_INIT                                                                   \
    {                                                                                              \
        sizeof(occplan_observation), 0, 0, NULL, NULL, 0                                           \
    }

typedef struct occplan_explanation {
    const occplan_plan *plan;
    const char *verdict;               /* whether resource limits explain it, in a sentence */
    const occplan_findings *findings;  /* the causes, likeliest first; never empty */
    const occplan_findings *ruled_out; /* suspects that cannot be the cause */
    uint64_t observed_blocks;          /* at once; 0 when the observation does not tell */
    uint32_t limits_explain_it;        /* 0 or 1 */
} occplan_explanation;

OCCPLAN_API occplan_status occplan_explain(const occplan_gpu *gpu, const occplan_launch *launch,
                                           const occplan_observation *observation,
                                           occplan_explanation **explanation, occplan_error *error);
OCCPLAN_API void occplan_explanation_free(occplan_explanation *explanation);

#endif
