/* Describing a launch. */
#ifndef OCCPLAN_LAUNCH_H
#define OCCPLAN_LAUNCH_H

#include <occplan/status.h>

/* An x of 0 means "not given". A y or z of 0 counts as 1. */
typedef struct occplan_dim3 {
    uint32_t x, y, z;
} occplan_dim3;

typedef enum occplan_cluster_policy {
    OCCPLAN_CLUSTER_SPREAD = 0,
    OCCPLAN_CLUSTER_BALANCE = 1
} occplan_cluster_policy;

#define OCCPLAN_NO_CARVEOUT (-1)

typedef struct occplan_launch {
    uint32_t size;
    occplan_dim3 threads;     /* not given: occplan_plan_launch finds the best block size */
    occplan_dim3 grid;        /* in blocks */
    occplan_dim3 cluster;     /* in blocks */
    uint64_t smem;            /* dynamic shared memory, in bytes */
    uint64_t static_smem;     /* without the driver's reserve */
    uint64_t smem_per_thread; /* more dynamic bytes for each thread of the block */
    uint32_t regs;            /* per thread; 0: unknown, assumed not to limit */
    uint32_t barriers;
    int32_t carveout;        /* percent, or OCCPLAN_NO_CARVEOUT */
    uint32_t cluster_policy; /* occplan_cluster_policy */
    uint32_t tmem_columns;
    uint32_t launch_bounds; /* the kernel's own limit on threads per block; 0: none */
    uint32_t cooperative;   /* 0 or 1 */
    uint32_t no_opt_in;     /* 1: without the opt-ins for large shared memory and clusters */
    /* What the kernel spills; where only its local memory is known, that. It changes no count, but
     * above 0, fewer registers are never advised. It has no key. */
    uint64_t spill_bytes;
    /* 1: the kernel is not built for an `a` target such as sm_90a, so its static shared memory
     * stops at 48 KiB on every chip. It has no key. */
    uint64_t plain_target;
    uint64_t spills_known; /* 1: spill_bytes are spills, and not perhaps a stack. It has no key. */
} occplan_launch;

#define OCCPLAN_LAUNCH_INIT                                                                        \
    {                                                                                              \
        sizeof(occplan_launch), {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, 0, 0, 0, 0, 1,                    \
            OCCPLAN_NO_CARVEOUT, 0, 0, 0, 0, 0, 0, 0, 0                                            \
    }

/* Sets one field from text, as the command line does: ("smem", "60K"), ("threads", "16x16"),
 * ("cooperative", "true"). Keys are the flag names, with '-' or '_'. */
OCCPLAN_API occplan_status occplan_launch_set(occplan_launch *launch, const char *key,
                                              const char *value, occplan_error *error);

/* Each key in turn, spelled with '_'; NULL past the last. */
OCCPLAN_API const char *occplan_launch_key(size_t index);

/* The text that occplan_launch_set takes for this key. False when the field has its default. */
OCCPLAN_API bool occplan_launch_get(const occplan_launch *launch, const char *key, char *text,
                                    size_t text_size);

/* x * y * z, stopping at UINT64_MAX; 0 when not given. */
OCCPLAN_API uint64_t occplan_dim3_count(occplan_dim3 dim);

#endif
