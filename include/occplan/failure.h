/* Why CUDA refused a launch. From C++, <occplan/kernel.hpp> asks this in one call. */
#ifndef OCCPLAN_FAILURE_H
#define OCCPLAN_FAILURE_H

#include <occplan/plan.h>

/* What a refused call asked for, and what CUDA said. A figure is -1 when it is unknown. */
typedef struct occplan_failure {
    uint32_t size;
    occplan_dim3 grid, threads; /* exactly as CUDA got them: here a 0 is a mistake to point out */
    occplan_dim3 built_cluster; /* the kernel's __cluster_dims__; an x of 0: none */
    const char *call;           /* the CUDA function; NULL: some launch */
    int64_t error;              /* its cudaError_t or CUresult */
    int64_t attribute, value;   /* where the call was cudaFuncSetAttribute, and not a launch */
    int64_t max_threads;        /* the kernel's maxThreadsPerBlock at the time, */
    int64_t max_smem;           /* its maxDynamicSharedSizeBytes, */
    int64_t large_clusters;     /* and its nonPortableClusterSizeAllowed */
} occplan_failure;

#define OCCPLAN_FAILURE_INIT                                                                       \
    {                                                                                              \
        sizeof(occplan_failure), {1, 1, 1}, {1, 1, 1}, {0, 0, 0}, NULL, 0, -1, 0, -1, -1, -1       \
    }

typedef struct occplan_diagnosis {
    const occplan_findings *findings; /* each cause; or else one with the code "unexplained" */
} occplan_diagnosis;

/* `launch` gives everything but the grid and the block size. `gpu` is NULL when it is unknown. */
OCCPLAN_API occplan_status occplan_diagnose_failure(const occplan_gpu *gpu,
                                                    const occplan_launch *launch,
                                                    const occplan_failure *failure,
                                                    occplan_diagnosis **diagnosis,
                                                    occplan_error *error);
OCCPLAN_API void occplan_diagnosis_free(occplan_diagnosis *diagnosis);

#endif
