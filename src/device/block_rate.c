/* How quickly the GPU starts blocks that end at once. */
#include "device/experiments.h"
#include "device/session.h"

enum {
    FEW_BLOCKS = 1 << 20,
    MANY_BLOCKS = 9 << 20,
    ROUNDS = 5
};

static const char EMPTY_KERNEL[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                   ".visible .entry empty()\n{\n    ret;\n}\n";

static occplan_status least_time(occplan_device *device, const void *kernel, uint32_t blocks,
                                 int64_t *microseconds, occplan_error *error)
{
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    launch.threads.x = 32;
    launch.grid.x = blocks;
    *microseconds = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t start = g_get_monotonic_time();
        CUDA_TRY(occplan_launch_kernel(kernel, &launch, device->streams[0], NULL));
        CUDA_TRY(cudaDeviceSynchronize());
        int64_t taken = g_get_monotonic_time() - start;
        *microseconds = MIN(*microseconds, taken);
    }
    return OCCPLAN_OK;
}

/* The difference of two grids leaves out what a launch itself costs. */
occplan_status occplan_measure_block_start(occplan_device *device, uint32_t *picoseconds,
                                           occplan_error *error)
{
    g_autoptr(current_device) current = NULL;
    TRY(occplan_device_enter(device, &current, error));
    const void *kernel = NULL;
    g_autofree char *refusal = NULL;
    TRY(occplan_device_kernel(device, "empty", EMPTY_KERNEL, "empty", &kernel, &refusal, error));
    if (!kernel)
        return FAIL(error, OCCPLAN_GPU_ERROR, "the driver refused an empty kernel: %s", refusal);
    int64_t few = 0;
    int64_t many = 0;
    TRY(least_time(device, kernel, FEW_BLOCKS, &few, error));
    TRY(least_time(device, kernel, MANY_BLOCKS, &many, error));
    *picoseconds = (uint32_t)CLAMP((many - few) * 1000000 / (MANY_BLOCKS - FEW_BLOCKS), 0, 1000000);
    return OCCPLAN_OK;
}
