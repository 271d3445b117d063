/* Where a program's GPU time went: what `occplan inspect` reports of a saved run, or of a timeline
 * from PyTorch, Nsight Systems or nvprof (pkg-config: occplan-readers). */
#ifndef OCCPLAN_RECORDING_H
#define OCCPLAN_RECORDING_H

#include <occplan/check.h>

/* All launches of one kernel with the same sizes. A number is -1 when it is unknown. */
typedef struct occplan_usage {
    const occplan_cell *cell; /* its kernel has the launches and their time */
    double share;             /* of the time of all kernels, from 0 to 1 */
    double waves;
    int64_t idle_sms; /* that get no block at all */
    /* A bound: the most time that a small grid or a last wave can cost, if blocks take equally
     * long. It is 0 for a kernel that uses few SMs on purpose. */
    double idle_microseconds;
    const char *library;           /* whose kernel it is, going by its name; or NULL */
    const occplan_finding *advice; /* the one change most worth trying; or NULL */
} occplan_usage;

/* A kernel in which idle SMs may cost much. */
typedef struct occplan_lead {
    const occplan_usage *usage; /* the costliest of its launch sizes */
    size_t usage_count;         /* those of them that leave SMs idle */
    double idle_microseconds;   /* their bounds, added up */
    double share;               /* the same, of the time of all kernels */
} occplan_lead;

/* A launch, or a kernel's attribute, that CUDA refused. */
typedef struct occplan_refusal {
    const char *name;                 /* demangled */
    const occplan_kernel *kernel;     /* what was asked for, and how often; a dimension may be 0 */
    const char *call;                 /* such as "cudaLaunchKernel" */
    int64_t error;                    /* what that returned */
    const occplan_findings *findings; /* why, with the fix; never empty */
} occplan_refusal;

/* All that it points to lives as long as it does. */
typedef struct occplan_recording {
    int64_t launches;
    double microseconds;              /* of all kernels, added up */
    const occplan_findings *findings; /* what the recording lacks */
} occplan_recording;

/* Each kernel is planned on the GPU that it ran on, or on `gpu` if that is not NULL. */
OCCPLAN_API occplan_status occplan_recording_load(const occplan_catalog *catalog, const char *path,
                                                  const occplan_gpu *gpu,
                                                  occplan_recording **recording,
                                                  occplan_error *error);
OCCPLAN_API void occplan_recording_free(occplan_recording *recording);

/* Each in turn; NULL past the last. Usages and leads come with the most time first. */
OCCPLAN_API const occplan_usage *occplan_recording_usage(const occplan_recording *recording,
                                                         size_t index);
OCCPLAN_API const occplan_lead *occplan_recording_lead(const occplan_recording *recording,
                                                       size_t index);
OCCPLAN_API const occplan_refusal *occplan_recording_refusal(const occplan_recording *recording,
                                                             size_t index);

#endif
