/* What the host and the kernels of `occplan sweep` agree on. */
#ifndef OCCPLAN_KERNELS_WORKLOADS_H
#define OCCPLAN_KERNELS_WORKLOADS_H

#include <stdint.h>

enum {
    /* Each SM streams over its own slice: small enough for all to stay in L2. */
    WORKLOAD_SLICE_BYTES = 32 << 10,
    WORKLOAD_SLICES = 1024,

    /* The matmul of the Titan RTX report. */
    MATMUL_TILE_M = 128,
    MATMUL_TILE_N = 112,
    MATMUL_TILE_K = 112,
    MATMUL_SKEW_HALVES = 16,
    MATMUL_THREADS = 256,
    MATMUL_SMEM = (MATMUL_TILE_M + MATMUL_TILE_N) * (MATMUL_TILE_K + MATMUL_SKEW_HALVES) * 2,
    MATMUL_K = 16 * MATMUL_TILE_K,
    /* Blocks past the last tile compute the same tiles again. */
    MATMUL_TILES_DOWN = 12,
    MATMUL_TILES_ACROSS = 12
};

typedef struct {
    void *records; /* with `capacity`, an occplan::RecordBuffer */
    unsigned long long capacity;
    /* When set, one block works on each of `chosen_sms` and all the others leave. */
    uint32_t *claims;
    uint32_t chosen_sms[2];
    void *memory;      /* the slices, or the matmul's C, row-major in fp32 */
    const void *a, *b; /* fp16, each with K contiguous */
} workload_arguments;

#endif
