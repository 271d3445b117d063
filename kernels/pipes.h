/* What the host and the kernels of `occplan pipes` agree on. */
#ifndef OCCPLAN_KERNELS_PIPES_H
#define OCCPLAN_KERNELS_PIPES_H

#include <stdint.h>

enum {
    PIPES_THREADS = 512, /* for each kind of work: four warps on each partition */
    PIPES_GROUPS = 32    /* a round of a mix a:b is this many times a, then b, instructions */
};

/* clang-format off */
/* X(first unit, its instructions, second unit, its instructions) */
#define PIPES_MIXES(X)                                                                             \
    X(Tensor, 1, Fp32, 1) X(Tensor, 1, Fp32, 2) X(Tensor, 1, Fp32, 4) X(Tensor, 1, Fp32, 8)        \
    X(Tensor, 1, Fp32, 16) X(Tensor, 1, Fp16, 1) X(Tensor, 1, Fp16, 2) X(Tensor, 1, Fp16, 4)       \
    X(Tensor, 1, Fp16, 8) X(Tensor, 1, Fp16, 16) \
    X(Tensor, 1, Chain, 1) X(Tensor, 1, Chain, 2) X(Tensor, 1, Chain, 4) X(Tensor, 1, Chain, 8) \
    X(Fp32, 8, Fp16, 2) X(Fp32, 4, Fp16, 4)           \
    X(Fp32, 2, Fp16, 8) X(Wgmma, 1, Fp32, 8) X(Wgmma, 1, Fp32, 16) \
    X(Wgmma, 1, Fp32, 32) \
    X(Wgmma, 1, Chain, 8) X(Wgmma, 1, Chain, 16) X(Wgmma, 1, Chain, 32) X(Wgmma, 1, Fp16, 8)
/* clang-format on */

/* A round of one unit alone has PIPES_GROUPS times this many instructions. */
enum {
    PIPES_ALONE = 8
};

/* One for each warp. The clock is its SM's. */
typedef struct {
    uint64_t start_cycle, end_cycle;
    uint32_t sm;
    uint32_t tensor_fmas; /* multiply-adds in one tensor instruction of this build */
} pipes_record;

typedef struct {
    pipes_record *records;
    float *sink;
    uint32_t first_rounds, second_rounds;
} pipes_arguments;

#endif
