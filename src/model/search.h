/* Asking the model backwards: which value of one field gives so many blocks? */
#ifndef OCCPLAN_MODEL_SEARCH_H
#define OCCPLAN_MODEL_SEARCH_H

#include "model/residency.h"

typedef enum {
    KNOB_THREADS,
    KNOB_REGS,
    KNOB_SMEM,
    KNOB_STATIC_SMEM,
    KNOB_BARRIERS,
    KNOB_TMEM_COLUMNS,
    KNOB_CARVEOUT,
    KNOB_CLUSTER
} occplan_knob;

enum {
    KNOB_COUNT = KNOB_CLUSTER + 1
};

/* In place of a resource: the least of all the limits. */
#define ALL_RESOURCES OCCPLAN_RESOURCE_SLOTS

int64_t occplan_knob_value(const occplan_launch *launch, occplan_knob knob);
occplan_launch occplan_turn_knob(const occplan_launch *launch, occplan_knob knob, int64_t value);

/* The largest value up to `most` at which `resource` allows `blocks`; -1 when there is none. */
int64_t occplan_largest_keeping(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                occplan_knob knob, int64_t most, occplan_resource resource,
                                uint32_t blocks);

/* How far dynamic shared memory can grow before the first block is lost. */
int64_t occplan_smem_headroom(const occplan_gpu_info *gpu, const occplan_launch *launch,
                              uint32_t blocks);

/* -1 when no block size can launch. */
int64_t occplan_search_block_size(const occplan_gpu_info *gpu, const occplan_launch *launch);

/* The launch, with the best block size if it has none. When nothing fits, it gets the smallest,
 * which shows why. */
occplan_launch occplan_with_block_size(const occplan_gpu_info *gpu, const occplan_launch *launch);

/* The launch, with the most registers that a compiler could give it if it has none: those that its
 * block size or launch bounds allow. What holds for that one holds whatever the registers are. */
occplan_launch occplan_with_most_regs(const occplan_gpu_info *gpu, const occplan_launch *launch);

/* The most registers that __launch_bounds__(threads, blocks) lets a compiler use; -1 if none do. */
int64_t occplan_regs_for_blocks(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                uint32_t blocks);

/* The fewest blocks per SM at which the whole grid runs at once; at most those that fit. */
uint32_t occplan_blocks_needed(const occplan_gpu_info *gpu, const occplan_launch *launch,
                               const occplan_residency *fit);

/* The most of each that keeps so many blocks per SM; -1 where nothing does. */
typedef struct {
    uint32_t blocks;
    int64_t smem, regs, threads;
    int64_t carveout; /* the least hint, when the launch has one that is too low */
} block_target;

block_target occplan_find_block_target(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                       uint32_t blocks);

enum {
    MOST_GAINS = 4
};

/* The nearest changed launches that put more warps on an SM, the smallest change first. */
size_t occplan_find_gains(const occplan_gpu_info *gpu, const occplan_launch *launch,
                          occplan_launch gains[MOST_GAINS]);

#endif
