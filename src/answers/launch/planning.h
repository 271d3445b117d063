/* From figures to the results of planned.h. None of this reads kernels, so Python's planning needs
 * no libelf. */
#ifndef OCCPLAN_ANSWERS_LAUNCH_PLANNING_H
#define OCCPLAN_ANSWERS_LAUNCH_PLANNING_H

#include "answers/question.h"

static inline kernel_origin kernel_origin_of(const char *name, const occplan_kernel *kernel)
{
    return (kernel_origin){name, kernel->stack_bytes, kernel->spill_bytes};
}

/* Gives a launch what its kernel spills; where only its local memory is known, that. */
static inline void take_spills(const kernel_origin *origin, occplan_launch *launch)
{
    int64_t bytes = origin->spill_bytes < 0 ? origin->stack_bytes : origin->spill_bytes;
    launch->spill_bytes = MAX(launch->spill_bytes, (uint64_t)MAX(bytes, 0));
    launch->spills_known |= origin->spill_bytes > 0;
}

/* `target_blocks` is 0 unless asked for. */
occplan_status plan_launch(question *q, const occplan_gpu *gpu, const occplan_launch *launch,
                           uint32_t target_blocks, const planned **result);
occplan_status plan_tile(question *q, const occplan_gpu *gpu, const occplan_matmul *matmul,
                         const occplan_matmul_config *config, const planned **result);
occplan_status explain_launch(question *q, const occplan_gpu *gpu, const occplan_launch *launch,
                              const occplan_observation *seen, const planned **result);

/* Unless it was given one, a probe chooses a grid, whose waves are of no interest. */
occplan_status plan_probe(question *q, const occplan_trace *trace, bool grid_given,
                          const planned **result);

/* The files of --trace and --save-trace, if they are given. */
occplan_status load_trace(question *q, const occplan_trace **trace);
occplan_status save_trace(question *q, const occplan_trace *trace);

/* Each fills in the members from `ranks` or from `corun` on. */
occplan_status rank_configs(question *q, ranking *r);
occplan_status plan_pair(question *q, kernel_pair *pair);

/* Says that a compiled kernel does not tell its dynamic shared memory. */
void note_assumed_smem(const planned *p);

#endif
