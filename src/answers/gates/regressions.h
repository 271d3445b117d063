/* What makes a build worse than an earlier one. */
#ifndef OCCPLAN_ANSWERS_GATES_REGRESSIONS_H
#define OCCPLAN_ANSWERS_GATES_REGRESSIONS_H

#include "readers/kernels.h"

/* What tells best how much two builds spill. Both figures are 0 if nothing does. */
typedef struct {
    const char *what; /* "spills", or "stack" */
    int64_t before, after;
} spill_change;

/* `after` may be NULL. */
spill_change occplan_spill_change(const occplan_kernel *before, const occplan_kernel *after);

/* A block size at which `after` holds fewer blocks, a usual one if there is any; else 0. It is
 * within the launch bounds of `after`, and the block sizes of both are ignored. */
uint32_t occplan_find_losing_size(const occplan_gpu_info *gpu, const occplan_launch *before,
                                  const occplan_launch *after);

#endif
