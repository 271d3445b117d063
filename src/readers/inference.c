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

/* A recording has the driver's count for blocks of one warp, and a profile the barriers' limit. */
static void infer_barriers(const occplan_gpu *gpu, occplan_kernel *kernel, int64_t limit)
{
    occplan_launch one_warp = OCCPLAN_LAUNCH_INIT;
    one_warp.threads.x = WARP_SIZE;
    if (build_of(kernel)->recorded) {
        one_warp.regs = (uint32_t)CLAMP(kernel->regs, 0, INT32_MAX);
        one_warp.static_smem = (uint64_t)MAX(kernel->static_smem, 0);
    }
    int64_t barriers = -1;
    if (kernel->barriers < 0 && limit > 0 && limit <= UINT32_MAX)
        occplan_infer_barriers(gpu, &one_warp, (uint32_t)limit, &barriers, NULL);
    if (barriers > 1)
        kernel->barriers = barriers;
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
