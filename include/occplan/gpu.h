/* Describing a GPU: the built-in tables, users' tables and captured files. */
#ifndef OCCPLAN_GPU_H
#define OCCPLAN_GPU_H

#include <occplan/status.h>

/* Indexes of the `rates` arrays: dense multiply-adds per clock per SM. */
typedef enum occplan_rate {
    OCCPLAN_RATE_FP32 = 0,
    OCCPLAN_RATE_FP16 = 1, /* outside the tensor cores, with packed half2 */
    OCCPLAN_RATE_TENSOR_FP16_ACC16 = 2,
    OCCPLAN_RATE_TENSOR_FP16_ACC32 = 3, /* bf16 too, where the chip has it */
    OCCPLAN_RATE_TENSOR_TF32 = 4,
    OCCPLAN_RATE_TENSOR_INT8 = 5,
    OCCPLAN_RATE_TENSOR_FP8 = 6, /* with fp32 accumulation */
    OCCPLAN_RATE_SLOTS = 16
} occplan_rate;

/* A rate of 0 means that the chip lacks the unit. */
#define OCCPLAN_RATE_UNKNOWN (-1)

typedef enum occplan_carveout_rule {
    OCCPLAN_CARVEOUT_IGNORED = 0, /* the hint has no effect */
    OCCPLAN_CARVEOUT_API = 1,     /* NVIDIA's rule; the hardware is unmeasured */
    OCCPLAN_CARVEOUT_MEASURED = 2 /* the driver adds room for each block's reserve */
} occplan_carveout_rule;

/* Whether a busy SM slows the other SM of its TPC. */
typedef enum occplan_tpc_sharing {
    OCCPLAN_TPC_UNKNOWN = 0,
    OCCPLAN_TPC_CONTENDS = 1,
    OCCPLAN_TPC_INDEPENDENT = 2
} occplan_tpc_sharing;

/* What a chip can do: the bits of `features`. data/catalog.schema.json explains each. */
typedef enum occplan_feature {
    OCCPLAN_FEATURE_TENSOR_FP16 = 1 << 0,
    OCCPLAN_FEATURE_TENSOR_INT8 = 1 << 1,
    OCCPLAN_FEATURE_TENSOR_BF16 = 1 << 2,
    OCCPLAN_FEATURE_TENSOR_TF32 = 1 << 3,
    OCCPLAN_FEATURE_TENSOR_FP8 = 1 << 4,
    OCCPLAN_FEATURE_MMA_K8 = 1 << 5,
    OCCPLAN_FEATURE_MMA_K16 = 1 << 6,
    OCCPLAN_FEATURE_MMA_FP8 = 1 << 7,
    OCCPLAN_FEATURE_WGMMA = 1 << 8,
    OCCPLAN_FEATURE_ASYNC_COPY = 1 << 9,
    OCCPLAN_FEATURE_STMATRIX = 1 << 10,
    OCCPLAN_FEATURE_TRITON_CHECKED = 1 << 11,
    OCCPLAN_FEATURE_TEGRA = 1 << 12,
    OCCPLAN_FEATURE_TMA = 1 << 13,
    OCCPLAN_FEATURE_LARGE_STATIC_SMEM = 1 << 14,
    OCCPLAN_FEATURE_OVERSIZED_SMEM = 1 << 15
} occplan_feature;

/* One compute capability. Sizes are in bytes; data/catalog.schema.json explains each field. */
typedef struct occplan_arch {
    const char *name;        /* "9.0" */
    const char *family;      /* "Hopper" */
    const char *assumptions; /* for one newer than the tables, what was assumed; else NULL */
    uint32_t major, minor;
    uint32_t max_threads_per_block, max_threads_per_sm, max_blocks_per_sm;
    uint32_t regs_per_sm, regs_per_block, max_regs_per_thread, api_max_regs_per_thread;
    uint32_t reg_allocation_unit, reg_partitions, reg_check_partitions;
    uint32_t smem_per_sm, smem_per_block, smem_per_block_optin;
    uint32_t smem_reserved, smem_allocation_unit;
    uint32_t carveout_rule; /* occplan_carveout_rule */
    uint32_t carveout_count;
    const uint32_t *carveouts;                       /* ascending; the last is smem_per_sm */
    uint32_t barriers_per_sm;                        /* 0: not counted */
    uint32_t tmem_columns;                           /* 0: no tensor memory */
    uint32_t max_cluster_portable, max_cluster_size; /* 0: no clusters; 0: unknown */
    uint32_t cluster_blocks_per_sm;                  /* 0: unknown */
    uint32_t cooperative_launch;                     /* 0 or 1 */
    uint32_t sms_per_tpc;
    uint32_t tpc_sharing; /* occplan_tpc_sharing */
    uint32_t measured;    /* 1 when the rules were checked on this hardware */
    int32_t rates[OCCPLAN_RATE_SLOTS];
    uint64_t features; /* occplan_feature */
} occplan_arch;

typedef struct occplan_mig_profile {
    const char *name; /* "1g.10gb" */
    uint32_t sms;
} occplan_mig_profile;

/* One GPU. A figure of 0 is unknown; a bare architecture has no SM count. */
typedef struct occplan_gpu_info {
    const char *name; /* as the driver prints it, or "compute capability 9.0" */
    const char *id;   /* the short name, such as "h100-sxm" */
    const occplan_arch *arch;
    uint32_t sms;       /* usable */
    uint32_t total_sms; /* before occplan_gpu_limit_sms or occplan_gpu_use_mig */
    uint32_t clock_mhz;
    uint32_t memory_bandwidth_gbs;
    uint64_t l2_bytes;
    const char *const *aliases;     /* ends with NULL */
    const uint32_t *cluster_groups; /* how many SMs each group that can share a cluster has */
    uint32_t cluster_group_count;
    uint32_t mig_profile_count;
    const occplan_mig_profile *mig_profiles;
    const int32_t *group_of_sm;        /* `sms` entries when probed, else NULL */
    const char *mig;                   /* the profile in use, or NULL */
    int32_t rates[OCCPLAN_RATE_SLOTS]; /* the architecture's, with this product's exceptions */
    /* Of a name that is sold in several sizes, each SM count, and then 0. `sms` is the usual one,
     * or unknown. NULL once the size is known. */
    const uint32_t *sm_counts;
    const char *caveat; /* any other doubt about which GPU this is; else NULL */
    uint32_t driver;    /* the CUDA version of the driver that it came with, as 128; 0: unknown */
    uint32_t block_start_ps; /* the least time from one block's start to the next, in picoseconds */
} occplan_gpu_info;

typedef struct occplan_gpu occplan_gpu;
typedef struct occplan_catalog occplan_catalog;

/* The built-in tables, ready for additions. Wherever a const catalog is asked for, NULL means the
 * built-in tables alone. A GPU is a copy: it outlives the catalog that it came from. */
OCCPLAN_API occplan_catalog *occplan_catalog_new(void);
OCCPLAN_API void occplan_catalog_free(occplan_catalog *catalog);

/* Adds or overrides architectures and GPUs from a JSON file. A failure changes nothing. */
OCCPLAN_API occplan_status occplan_catalog_load(occplan_catalog *catalog, const char *path,
                                                occplan_error *error);

/* The id of each GPU and the name of each architecture in turn; NULL past the last. */
OCCPLAN_API const char *occplan_catalog_gpu_id(const occplan_catalog *catalog, size_t index);
OCCPLAN_API const char *occplan_catalog_arch_name(const occplan_catalog *catalog, size_t index);

/* By the driver's name or a short one: "NVIDIA TITAN RTX", "titan-rtx", "a100". It may end in a
 * MIG profile. */
OCCPLAN_API occplan_status occplan_gpu_find(const occplan_catalog *catalog, const char *name,
                                            occplan_gpu **gpu, occplan_error *error);

/* A bare architecture: "7.5", "sm_75", "sm_90a". */
OCCPLAN_API occplan_status occplan_gpu_for_arch(const occplan_catalog *catalog, const char *arch,
                                                occplan_gpu **gpu, occplan_error *error);

/* The one GPU (or else the one architecture) that a JSON file or text describes. `origin` names the
 * text in error messages. */
OCCPLAN_API occplan_status occplan_gpu_load(const occplan_catalog *catalog, const char *path,
                                            occplan_gpu **gpu, occplan_error *error);
OCCPLAN_API occplan_status occplan_gpu_parse(const occplan_catalog *catalog, const char *text,
                                             size_t length, const char *origin, occplan_gpu **gpu,
                                             occplan_error *error);

/* JSON that occplan_gpu_parse reads back. Free it with free(). */
OCCPLAN_API char *occplan_gpu_to_json(const occplan_gpu *gpu);

/* Fewer SMs, as under MPS or a green context; or an SM count for a bare architecture. */
OCCPLAN_API occplan_status occplan_gpu_limit_sms(occplan_gpu *gpu, uint32_t sms,
                                                 occplan_error *error);
OCCPLAN_API occplan_status occplan_gpu_use_mig(occplan_gpu *gpu, const char *profile,
                                               occplan_error *error);

/* Valid until the GPU is freed. */
OCCPLAN_API const occplan_gpu_info *occplan_gpu_describe(const occplan_gpu *gpu);
OCCPLAN_API occplan_gpu *occplan_gpu_copy(const occplan_gpu *gpu);
OCCPLAN_API void occplan_gpu_free(occplan_gpu *gpu);

#endif
