/* Can a second kernel join a running one on an SM? */
#ifndef OCCPLAN_CORUN_H
#define OCCPLAN_CORUN_H

#include <occplan/trace.h>

typedef struct occplan_corun {
    uint32_t corun;                /* 1 when second_blocks_per_sm is not 0 */
    uint32_t first_blocks_per_sm;  /* on the least loaded SM that the first kernel uses */
    uint32_t second_blocks_per_sm; /* that fit beside them */
    uint32_t free_sms;             /* that the first kernel's grid leaves empty */
    uint32_t first_carveout_bytes, second_carveout_bytes; /* what each picks alone */
    uint32_t limits[OCCPLAN_RESOURCE_SLOTS]; /* blocks of the second that each resource allows */
    uint32_t limiters;
    const occplan_findings *findings; /* the blocker and the fix come first */
} occplan_corun;

/* Without a grid, the first kernel has one block on each SM. */
OCCPLAN_API occplan_status occplan_plan_corun(const occplan_gpu *gpu, const occplan_launch *first,
                                              const occplan_launch *second, occplan_corun **corun,
                                              occplan_error *error);
OCCPLAN_API void occplan_corun_free(occplan_corun *corun);

/* From two traces on one clock: how many blocks of the second ran at once beside the first, on the
 * typical one of the first kernel's least loaded SMs. */
OCCPLAN_API uint32_t occplan_measured_corun(const occplan_trace *first,
                                            const occplan_trace *second);

#endif
