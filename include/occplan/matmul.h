/* Tiled matrix multiplication: what a config needs, and which configs are fastest. */
#ifndef OCCPLAN_MATMUL_H
#define OCCPLAN_MATMUL_H

#include <occplan/plan.h>

typedef enum occplan_matmul_style {
    OCCPLAN_STYLE_TRITON = 0, /* Triton 3.6 */
    OCCPLAN_STYLE_WMMA = 1,   /* skewed operands in shared memory, reused for the output tile */
    OCCPLAN_STYLE_CUTLASS2 = 2,
    OCCPLAN_STYLE_CUTLASS3 = 3 /* the warp-specialised kernels of compute capability 9.0 */
} occplan_matmul_style;

typedef enum occplan_dtype {
    OCCPLAN_DTYPE_DEFAULT = 0,
    OCCPLAN_FP16 = 1,
    OCCPLAN_BF16 = 2,
    OCCPLAN_TF32 = 3,
    OCCPLAN_FP32 = 4, /* as an operand: without tensor cores */
    OCCPLAN_FP8 = 5,
    OCCPLAN_INT8 = 6,
    OCCPLAN_INT32 = 7 /* for sums and results only */
} occplan_dtype;

typedef enum occplan_schedule {
    OCCPLAN_COOPERATIVE = 0,
    OCCPLAN_PINGPONG = 1
} occplan_schedule;

/* How A and then B are stored: R is row-major and C column-major. A linear layer's is RC. */
typedef enum occplan_layout {
    OCCPLAN_LAYOUT_RR = 0,
    OCCPLAN_LAYOUT_RC = 1,
    OCCPLAN_LAYOUT_CR = 2,
    OCCPLAN_LAYOUT_CC = 3
} occplan_layout;

typedef enum occplan_loads {
    OCCPLAN_LOADS_POINTER = 0,
    OCCPLAN_LOADS_TMA = 1 /* tensor descriptors, for the result too */
} occplan_loads;

typedef enum occplan_cache {
    OCCPLAN_CACHE_WARM = 0, /* the same matmul ran just before */
    OCCPLAN_CACHE_COLD = 1  /* L2 holds none of the matrices, as under triton.autotune */
} occplan_cache;

/* The problem, and what all of its configs share. */
typedef struct occplan_matmul {
    uint32_t size;
    uint32_t style;      /* occplan_matmul_style */
    uint32_t dtype;      /* of the operands; by default fp16 */
    uint32_t accumulate; /* by default fp32, or int32 for int8 */
    uint32_t out_dtype;  /* by default the operands', but fp16 for fp8 and int32 for int8 */
    uint32_t m, n, k;    /* all 0: not given */
    uint32_t schedule;   /* CUTLASS 3: occplan_schedule */
    uint32_t no_c;       /* CUTLASS 3: 1 when the epilogue reads no C */
    uint32_t unaligned; /* Triton: 1 when pointers or strides are not known to be multiples of 16 */
    uint32_t layout;    /* occplan_layout */
    uint32_t b_dtype;   /* Triton: how B is stored, if it is widened to `dtype` after loading */
    uint32_t loads;     /* Triton: occplan_loads */
    uint32_t persistent; /* 1 when each SM gets one block, which loops over the tiles */
    uint32_t cache;      /* occplan_cache */
} occplan_matmul;

#define OCCPLAN_MATMUL_INIT                                                                        \
    {                                                                                              \
        sizeof(occplan_matmul), 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0                        \
    }

/* Only the tile is needed: 0 anywhere else asks for the style's default. This struct comes in
 * arrays, and grows into `reserved`, which must be 0. */
typedef struct occplan_matmul_config {
    uint32_t block_m, block_n, block_k;
    uint32_t num_warps, num_stages;
    uint32_t skew; /* wmma: bytes added to each row in shared memory */
    uint32_t split_k;
    uint32_t cluster_m, cluster_n;
    uint32_t regs, smem; /* when known, in place of the estimates */
    uint32_t reserved[5];
} occplan_matmul_config;

/* Sets one field of either struct from text, as the command line does: ("tile", "128x128x64"),
 * ("dtype", "bf16"), ("shape", "4096x4096x4096"), ("num_warps", "8"). */
OCCPLAN_API occplan_status occplan_matmul_set(occplan_matmul *matmul, occplan_matmul_config *config,
                                              const char *key, const char *value,
                                              occplan_error *error);

/* "triton", "fp16" and so on; NULL for a value that has no name. */
OCCPLAN_API const char *occplan_matmul_style_name(occplan_matmul_style style);
OCCPLAN_API const char *occplan_dtype_name(occplan_dtype dtype);

typedef enum occplan_spill_risk {
    OCCPLAN_SPILL_UNLIKELY = 0,
    OCCPLAN_SPILL_POSSIBLE = 1,
    OCCPLAN_SPILL_LIKELY = 2
} occplan_spill_risk;

typedef struct occplan_matmul_plan {
    const occplan_matmul *matmul;        /* with the defaults filled in */
    const occplan_matmul_config *config; /* likewise */
    const occplan_plan *plan;
    const occplan_findings *findings; /* about the config; the plan has its own */
    uint32_t launchable;              /* 0 also when the tensor cores lack the type or the shape */
    uint32_t threads;
    uint32_t regs;       /* an estimate, unless the config gives them */
    uint32_t spill_risk; /* occplan_spill_risk */
    uint64_t smem;
    uint64_t smem_operands, smem_epilogue, smem_barriers;
    uint32_t smem_is_shared; /* 1 when the epilogue reuses the operands' bytes */
    uint32_t smem_estimated; /* 1 unless given, or from a rule that was checked for this case */
    uint32_t tmem_columns;
    /* The rest needs a shape, and is 0 or NULL without one. */
    uint64_t blocks;
    double tile_waste;            /* the share of the work that falls outside the matrices */
    double wave_waste;            /* the share of the block slots that the last wave leaves idle */
    double microseconds;          /* an estimate; 0 when the GPU's clock or rates are unknown */
    uint64_t tensor_instructions; /* as a profiler counts them; 0 without tensor cores */
    const char *tensor_instructions_sum; /* how that figure comes about */
    /* When it cannot launch: the nearest configs that can. */
    const occplan_matmul_config *alternatives;
    size_t alternative_count;
} occplan_matmul_plan;

OCCPLAN_API occplan_status occplan_plan_matmul(const occplan_gpu *gpu, const occplan_matmul *matmul,
                                               const occplan_matmul_config *config,
                                               occplan_matmul_plan **plan, occplan_error *error);
OCCPLAN_API void occplan_matmul_plan_free(occplan_matmul_plan *plan);

/* This struct comes in arrays and will not grow. */
typedef struct occplan_matmul_rank {
    uint32_t index; /* into the configs */
    uint8_t launchable;
    uint8_t impossible; /* 1 when it cannot launch whatever the estimates got wrong */
    uint8_t spill_risk;
    uint8_t blocks_per_sm;
    uint64_t smem;
    double microseconds; /* an estimate; 0 when it cannot launch */
} occplan_matmul_rank;

/* Fills `count` ranks: the fastest first, then four that are fast and unlike each other, then the
 * rest by time, and last those that cannot launch. Needs a shape and an SM count. Where the GPU's
 * clock or rates are unknown, typical ones stand in. */
OCCPLAN_API occplan_status occplan_rank_matmul(const occplan_gpu *gpu, const occplan_matmul *matmul,
                                               const occplan_matmul_config *configs, size_t count,
                                               occplan_matmul_rank *ranks, occplan_error *error);

/* The usual configs of a style and type. Writes at most `capacity`; returns how many there are. */
OCCPLAN_API size_t occplan_matmul_candidates(const occplan_matmul *matmul,
                                             occplan_matmul_config *configs, size_t capacity);

/* Why the times are a guess for this GPU or kernel; NULL for what the model was fitted on. */
OCCPLAN_API const char *occplan_matmul_caveat(const occplan_gpu *gpu, const occplan_matmul *matmul);

#endif
