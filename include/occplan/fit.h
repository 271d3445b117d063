/* The fast path for autotuners: blocks per SM and limiters, for one launch or for arrays.
 *
 * Both calls give what occplan_compute_residency gives for a one-dimensional block without
 * clusters, with the opt-in made. They allocate nothing and cannot fail on a value: one that is out
 * of range (no threads, a carve-out outside -1 to 100) gives 0 blocks and names its resource.
 */
#ifndef OCCPLAN_FIT_H
#define OCCPLAN_FIT_H

#include <occplan/plan.h>

typedef struct occplan_fit {
    uint32_t blocks_per_sm;
    uint32_t limiters; /* bit (1 << occplan_resource) for each */
} occplan_fit;

/* `smem` is static plus dynamic bytes. */
OCCPLAN_API occplan_fit occplan_fit_one(const occplan_gpu *gpu, uint32_t threads, uint32_t regs,
                                        uint64_t smem, uint32_t barriers, int32_t carveout);

typedef enum occplan_batch_path {
    OCCPLAN_PATH_BEST = 0,
    OCCPLAN_PATH_PORTABLE = 1,
    OCCPLAN_PATH_AVX2 = 2,
    OCCPLAN_PATH_AVX512 = 3,
    OCCPLAN_PATH_NEON = 4
} occplan_batch_path;

/* Arrays of `count` elements. They need no special alignment, and outputs may not overlap inputs.
 */
typedef struct occplan_batch {
    uint32_t size;
    uint32_t path; /* occplan_batch_path */
    size_t count;
    const uint32_t *threads;
    const uint32_t *regs;     /* NULL: unknown */
    const uint32_t *smem;     /* NULL: none */
    const uint32_t *barriers; /* NULL: 1 */
    const int32_t *carveout;  /* NULL: no hint */
    uint32_t *blocks_per_sm;
    uint32_t *limiters; /* NULL: not wanted */
} occplan_batch;

#define OCCPLAN_BATCH_INIT                                                                         \
    {                                                                                              \
        sizeof(occplan_batch), 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL                      \
    }

OCCPLAN_API occplan_status occplan_fit_batch(const occplan_gpu *gpu, const occplan_batch *batch,
                                             occplan_error *error);

/* Whether this processor can run the path. */
OCCPLAN_API bool occplan_batch_path_available(occplan_batch_path path);

#endif
