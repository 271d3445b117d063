/* The results about one launch, or a few. They only point to what their question keeps. */
#ifndef OCCPLAN_ANSWERS_LAUNCH_PLANNED_H
#define OCCPLAN_ANSWERS_LAUNCH_PLANNED_H

#include "model/search.h"

#include <occplan/occplan.h>

/* The kernel that a launch's figures came from. A size is -1 when it is unknown. */
typedef struct {
    const char *name; /* NULL: there is none */
    int64_t stack_bytes, spill_bytes;
} kernel_origin;

typedef enum {
    VARY_THREADS,
    VARY_REGS,
    VARY_SMEM,
    VARIED_COUNT
} varied;

/* The occupancy at `step`, at twice that, and so on up to `most`. */
typedef struct {
    uint32_t step, most;
    const double *occupancy;
} occupancy_curve;

/* One for each `varied`, in one block for g_free. */
occupancy_curve *occupancy_curves(const occplan_gpu *gpu, const occplan_launch *launch);

/* One launch on one GPU. All but the first two are NULL where they do not apply. */
typedef struct {
    const occplan_gpu *gpu;
    const occplan_plan *plan; /* with a matmul's refusal and findings, or an explanation's causes */
    const kernel_origin *origin;
    const block_target *target;
    const occupancy_curve *curves;
    const occplan_matmul_plan *matmul;
    const occplan_explanation *explanation;
    const occplan_trace *trace;
    const occplan_timings *timings;
} planned;

/* One launch, on one GPU or on the common ones. */
typedef struct {
    const planned *const *items;
    size_t count;
    const char *subject; /* the launch as flags */
} plan_list;

/* Configs of a matmul, in order. */
typedef struct {
    const occplan_gpu *gpu;
    occplan_matmul matmul;
    const occplan_matmul_config *configs;
    size_t count, shown;
    const occplan_matmul_rank *ranks;
    const occplan_findings *findings; /* why the times are in doubt, if they are */
} ranking;

typedef struct {
    const occplan_gpu *gpu;
    occplan_launch launches[2];
    int64_t measured; /* blocks of the second beside the first; -1 without a probe */
    const occplan_corun *corun;
    bool agrees; /* unless a probe says otherwise */
} kernel_pair;

#endif
