/* Adding up the launches of a recording. Memory grows only with the different ones. */
#ifndef OCCPLAN_READERS_TIMELINES_TALLY_H
#define OCCPLAN_READERS_TIMELINES_TALLY_H

#include "readers/formats.h"
#include "readers/time/timeline.h"

/* What tells launches apart. Start from LAUNCH_FIGURES_INIT, in which all is unknown. */
typedef struct {
    const char *symbol; /* from occplan_kernels_keep */
    int64_t device;
    int64_t grid[3], threads[3], cluster[3];
    int64_t regs, static_smem, smem, stack;
    int64_t carveout, cluster_policy, cooperative;
    int64_t executed_carveout, active_clusters, one_warp_blocks;
    int64_t smem_slack;
} launch_figures;

#define LAUNCH_FIGURES_INIT                                                                        \
    {                                                                                              \
        NULL, -1, {0}, {0}, {0}, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, 0                         \
    }

/* A figure that is not positive, and a NULL name, are unknown. */
typedef struct {
    const char *name; /* from occplan_kernels_keep */
    int64_t major, minor, sms;
} recorded_gpu;

typedef struct tally tally;

tally *occplan_tally_new(occplan_kernels *kernels, const char *format);
void occplan_tally_free(tally *t);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tally, occplan_tally_free)

/* `nanoseconds` is the sum over the `timed` ones of these launches. */
occplan_status occplan_tally_add(tally *t, const launch_figures *figures, int64_t launches,
                                 int64_t timed, double nanoseconds, occplan_error *error);

/* Where the kernel of the launches that were added last is, once the tally is finished. */
const occplan_kernel *const *occplan_tally_future_kernel(const tally *t);

/* Gives the kernels a timeline, which becomes their account. Each launch must then be placed in it,
 * right after it is added. */
void occplan_tally_keep_times(tally *t);
void occplan_tally_place(tally *t, gpu_work work);

/* Says what a device number means, before or after its launches. One that is given two meanings is
 * unknown, and so is one that is given none, unless all devices are alike. */
occplan_status occplan_tally_device(tally *t, int64_t device, recorded_gpu gpu,
                                    occplan_error *error);

/* Adds a kernel for each different launch, the most time first. Alike GPUs count as one. Without
 * a static size, `smem` is taken for the sum of both kinds. */
void occplan_tally_finish(tally *t);

/* Gives a kernel that is outside the tally its figures, and its GPU. */
recorded_facts *occplan_tally_describe(tally *t, occplan_kernel *kernel,
                                       const launch_figures *figures);

static inline occplan_dim3 dims_of(const int64_t dims[3])
{
    return (occplan_dim3){(uint32_t)dims[0], (uint32_t)dims[1], (uint32_t)dims[2]};
}

/* Of CUDA's numbering, in which 0 is the default and 2 balances. */
static inline int64_t policy_from_cuda(int64_t policy)
{
    return policy == 2 ? OCCPLAN_CLUSTER_BALANCE : OCCPLAN_CLUSTER_SPREAD;
}

#endif
