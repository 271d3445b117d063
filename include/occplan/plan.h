/* How many blocks of a launch run at once, why not more, and what to change. */
#ifndef OCCPLAN_PLAN_H
#define OCCPLAN_PLAN_H

#include <occplan/finding.h>
#include <occplan/gpu.h>
#include <occplan/launch.h>

/* Indexes of `limits`. Bit (1 << resource) of `limiters` is set for each that ties for the least.
 */
typedef enum occplan_resource {
    OCCPLAN_WARPS = 0,
    OCCPLAN_REGISTERS = 1,
    OCCPLAN_SHARED_MEMORY = 2,
    OCCPLAN_BLOCKS = 3,
    OCCPLAN_BARRIERS = 4,
    OCCPLAN_CLUSTER = 5,
    OCCPLAN_TENSOR_MEMORY = 6,
    OCCPLAN_RESOURCE_SLOTS = 16
} occplan_resource;

/* The limit of a resource that the launch does not use, or that the chip does not count. */
#define OCCPLAN_UNLIMITED UINT32_MAX

/* "warps", "registers", "shared_memory" and so on; NULL past the last. */
OCCPLAN_API const char *occplan_resource_name(occplan_resource resource);

/* The numbers of a plan. */
typedef struct occplan_residency {
    uint32_t size;
    uint32_t launchable;        /* 0 or 1. When only the grid is wrong, the counts still stand */
    uint32_t blocks_per_sm;     /* what the hardware holds */
    uint32_t api_blocks_per_sm; /* what NVIDIA's occupancy API says */
    uint64_t concurrent_blocks; /* on the whole GPU; 0 without an SM count */
    double occupancy;           /* 0 to 1 */
    double waves;               /* 0 without a grid or an SM count */
    uint32_t limits[OCCPLAN_RESOURCE_SLOTS];
    uint32_t limiters;
    uint32_t max_threads_per_block;
    uint32_t carveout_bytes;
    uint32_t
        upper_bound; /* 1 when concurrent_blocks is a ceiling: the cluster groups are unknown */
    uint64_t warps_per_block;
    uint64_t regs_per_warp;  /* as allocated */
    uint64_t smem_per_block; /* as allocated, with the reserve */
    uint64_t tmem_per_block; /* as allocated, in columns */
} occplan_residency;

#define OCCPLAN_RESIDENCY_INIT                                                                     \
    {                                                                                              \
        sizeof(occplan_residency), 0, 0, 0, 0, 0, 0, {0}, 0, 0, 0, 0, 0, 0, 0, 0                   \
    }

/* The numbers alone, for a launch that has a block size. Allocates nothing. */
OCCPLAN_API occplan_status occplan_compute_residency(const occplan_gpu *gpu,
                                                     const occplan_launch *launch,
                                                     occplan_residency *residency,
                                                     occplan_error *error);

/* Inverse questions. Each changes one field of the launch and keeps the rest. The answer is -1 when
 * no value will do. */

/* The block size with the most resident threads on the GPU; of equals, the largest, as CUDA
 * chooses. */
OCCPLAN_API occplan_status occplan_best_block_size(const occplan_gpu *gpu,
                                                   const occplan_launch *launch, int64_t *threads,
                                                   occplan_error *error);

/* The most dynamic shared memory, registers or threads that keep `blocks` blocks per SM. */
OCCPLAN_API occplan_status occplan_max_smem(const occplan_gpu *gpu, const occplan_launch *launch,
                                            uint32_t blocks, int64_t *smem, occplan_error *error);
OCCPLAN_API occplan_status occplan_max_regs(const occplan_gpu *gpu, const occplan_launch *launch,
                                            uint32_t blocks, int64_t *regs, occplan_error *error);
OCCPLAN_API occplan_status occplan_max_threads(const occplan_gpu *gpu, const occplan_launch *launch,
                                               uint32_t blocks, int64_t *threads,
                                               occplan_error *error);

/* No attribute of a kernel gives its barriers, but they show in `api_blocks`, the blocks per SM
 * that CUDA's occupancy call counts for the launch. Blocks of one warp, with no carve-out hint,
 * hide them least. The answer is 1 when they limit nothing, and else the most that give that count,
 * since a barrier id that is computed at run time takes all 16. */
OCCPLAN_API occplan_status occplan_infer_barriers(const occplan_gpu *gpu,
                                                  const occplan_launch *launch, uint32_t api_blocks,
                                                  int64_t *barriers, occplan_error *error);

typedef struct occplan_change {
    const char *key; /* as for occplan_launch_set */
    int64_t from, to;
} occplan_change;

/* Changes that, made together, put more warps on an SM: a block more, or larger blocks where the
 * block slots are the limit. Several are needed when limiters tie. This is arithmetic, not advice.
 */
typedef struct occplan_gain {
    const occplan_change *changes;
    uint32_t change_count;
    uint32_t blocks_per_sm;
    double occupancy;
    const char *message; /* "cut dynamic shared memory by 28672 B, to 32768 B" */
    const char *line;    /* the code to write, such as "__launch_bounds__(256, 2)"; or NULL */
    const char *risk;    /* what it may cost, in sentences */
} occplan_gain;

typedef enum occplan_try_kind {
    OCCPLAN_TRY_MORE_REGISTERS = 0,
    OCCPLAN_TRY_FEWER_REGISTERS = 1,
    OCCPLAN_TRY_SMALLER_BLOCKS = 2,
    OCCPLAN_TRY_LARGER_BLOCKS = 3,
    OCCPLAN_TRY_GRID = 4,
    OCCPLAN_TRY_LESS_SMEM = 5,
    OCCPLAN_TRY_CARVEOUT = 6
} occplan_try_kind;

/* "more_registers" and so on; NULL past the last. */
OCCPLAN_API const char *occplan_try_kind_name(occplan_try_kind kind);

/* A change that is worth timing. Each value that it does not set is -1. */
typedef struct occplan_try {
    occplan_try_kind kind;
    occplan_confidence confidence; /* that it helps: likely or possible */
    const char *message;
    const char *brief;    /* for a table: "up to 128 regs" */
    const char *evidence; /* what it did to other kernels */
    const char *line;     /* the code to write; or NULL */
    const char *risk;     /* or NULL */
    int64_t threads;
    int64_t blocks;     /* in the grid */
    int64_t min_blocks; /* the second figure of __launch_bounds__ */
    int64_t regs;       /* the most that the compiler may then use */
    int64_t smem;       /* dynamic, or static where the kernel has more of that */
    int64_t carveout;
} occplan_try;

typedef struct occplan_plan {
    const occplan_launch *launch; /* with the block size filled in */
    const occplan_residency *residency;
    const occplan_findings *findings;
    const occplan_gain *const *gains; /* the smallest change first */
    size_t gain_count;
    int64_t headroom_regs;   /* the most registers per thread that lose no block; -1 if none fits */
    int64_t headroom_smem;   /* the same for dynamic shared memory, in bytes */
    uint32_t threads_chosen; /* 1 when the block size was searched for */
    const occplan_try *const *tries; /* the most promising first; none without a block size */
    size_t try_count;
} occplan_plan;

/* A launch that cannot run is an answer, not an error: its first finding says why. */
OCCPLAN_API occplan_status occplan_plan_launch(const occplan_gpu *gpu, const occplan_launch *launch,
                                               occplan_plan **plan, occplan_error *error);
OCCPLAN_API void occplan_plan_free(occplan_plan *plan);

#endif
