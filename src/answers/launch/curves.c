#include "answers/launch/planned.h"

#include <glib.h>

static double occupancy_with(const occplan_gpu *gpu, occplan_launch launch, varied what,
                             uint32_t value)
{
    launch.grid.x = 0;
    if (what == VARY_THREADS)
        launch.threads = (occplan_dim3){value, 1, 1};
    else if (what == VARY_REGS)
        launch.regs = value;
    else
        launch.smem = value;
    occplan_residency residency = OCCPLAN_RESIDENCY_INIT;
    occplan_compute_residency(gpu, &launch, &residency, NULL);
    return residency.occupancy;
}

occupancy_curve *occupancy_curves(const occplan_gpu *gpu, const occplan_launch *launch)
{
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    const occupancy_curve axes[] = {[VARY_THREADS] = {32, arch->max_threads_per_block, NULL},
                                    [VARY_REGS] = {1, arch->max_regs_per_thread, NULL},
                                    [VARY_SMEM] = {512, arch->smem_per_block_optin, NULL}};
    size_t points = 0;
    for (varied what = 0; what < VARIED_COUNT; what++)
        points += axes[what].most / axes[what].step;
    struct {
        occupancy_curve curves[VARIED_COUNT];
        double points[];
    } *block = (void *)g_new(char, sizeof *block + points * sizeof(double));
    double *next = block->points;
    for (varied what = 0; what < VARIED_COUNT; what++) {
        block->curves[what] = (occupancy_curve){axes[what].step, axes[what].most, next};
        for (uint32_t value = axes[what].step; value <= axes[what].most; value += axes[what].step)
            *next++ = occupancy_with(gpu, *launch, what, value);
    }
    return block->curves;
}
