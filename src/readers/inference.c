#include "readers/inference.h"

#include "model/residency.h"

int64_t occplan_roundest(int64_t nearest, int64_t slack)
{
    for (int64_t step = 1 << 20; slack && step > 1; step /= 2) {
        int64_t candidate = (nearest + step / 2) / step * step;
        if (ABS(candidate - nearest) <= slack)
            return candidate;
    }
    return nearest;
}

/* Only a limit below what fits anyway, even in blocks of one warp, tells anything. */
static void infer_barriers(const occplan_gpu *gpu, occplan_kernel *kernel, int64_t limit)
{
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    if (kernel->barriers >= 0 || limit <= 0 || arch->barriers_per_sm / limit > MOST_BARRIERS)
        return;
    int64_t anyway = arch->max_blocks_per_sm;
    if (build_of(kernel)->recorded)
        anyway = occplan_fit_one(gpu, WARP_SIZE, (uint32_t)CLAMP(kernel->regs, 0, INT32_MAX),
                                 (uint64_t)MAX(kernel->static_smem, 0), 1, OCCPLAN_NO_CARVEOUT)
                     .blocks_per_sm;
    if (arch->barriers_per_sm && limit < anyway)
        kernel->barriers = arch->barriers_per_sm / limit;
}

static void infer_hint(occplan_kernels *kernels, const occplan_gpu *gpu, occplan_kernel *kernel,
                       int64_t configured)
{
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    occplan_residency unhinted = OCCPLAN_RESIDENCY_INIT;
    occplan_residency hinted = OCCPLAN_RESIDENCY_INIT;
    occplan_kernel_apply(kernel, &launch);
    if (configured <= 0 || occplan_compute_residency(gpu, &launch, &unhinted, NULL) != OCCPLAN_OK ||
        (uint64_t)configured >= unhinted.blocks_per_sm * unhinted.smem_per_block)
        return;
    for (launch.carveout = 100; launch.carveout >= 0 && kernel->carveout < 0; launch.carveout--)
        if (occplan_compute_residency(gpu, &launch, &hinted, NULL) == OCCPLAN_OK &&
            hinted.carveout_bytes == configured) {
            kernel->carveout = launch.carveout;
            occplan_kernel_note(
                kernels, kernel,
                "The SM had only %" PRId64
                " KiB of shared memory, as under a carve-out hint of %d%%, which is assumed.",
                configured / 1024, launch.carveout);
        }
}

void occplan_infer_causes(occplan_kernels *kernels, occplan_kernel *kernel, int64_t block_limit,
                          int64_t configured)
{
    g_autoptr(occplan_gpu) gpu = NULL;
    const char *name = kernel->arch ? kernel->arch : kernels->assumed_arch;
    if (!name || occplan_gpu_for_arch(NULL, name, &gpu, NULL) != OCCPLAN_OK)
        return;
    infer_barriers(gpu, kernel, block_limit);
    infer_hint(kernels, gpu, kernel, configured);
}
