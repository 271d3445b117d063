#include "answers/experiments/random_launch.h"

static uint32_t between(GRand *random, uint32_t least, uint32_t most)
{
    return (uint32_t)g_rand_int_range(random, (gint32)least, (gint32)most + 1);
}

static bool chance(GRand *random, uint32_t percent)
{
    return between(random, 1, 100) <= percent;
}

occplan_launch random_kernel(GRand *random)
{
    occplan_launch kernel = OCCPLAN_LAUNCH_INIT;
    kernel.regs = between(random, 24, chance(random, 65) ? 64 : 255);
    kernel.static_smem =
        chance(random, 70) ? 0 : between(random, 1, chance(random, 75) ? 4096 : 49152);
    kernel.barriers = chance(random, 70) ? 1 : between(random, 0, 16);
    return kernel;
}

static uint64_t random_smem(GRand *random, const occplan_arch *arch, uint64_t static_smem)
{
    if (chance(random, 15))
        return 0;
    if (chance(random, 70))
        return between(random, 1, (arch->smem_per_sm + 2048) >> between(random, 0, 6));
    /* On either side of the size that just fits some number of blocks. */
    uint32_t unit = arch->smem_allocation_unit;
    int64_t edge = (int64_t)(arch->smem_per_sm / between(random, 1, 16) / unit * unit) -
                   arch->smem_reserved - (int64_t)static_smem;
    return (uint64_t)MAX(edge, 0) + between(random, 0, 1);
}

occplan_launch random_launch(GRand *random, const occplan_arch *arch, occplan_launch kernel)
{
    uint32_t most = chance(random, 55) ? 256 : 1024;
    kernel.threads.x =
        chance(random, 70) ? 32 * between(random, 1, most / 32) : between(random, 1, most);
    kernel.smem = random_smem(random, arch, kernel.static_smem);
    if (chance(random, 35))
        kernel.carveout = (int32_t)between(random, 0, 100);
    kernel.no_opt_in = chance(random, 3);
    if (arch->max_cluster_portable && chance(random, 15)) {
        kernel.cluster.x =
            between(random, 1, MAX(arch->max_cluster_size, arch->max_cluster_portable));
        kernel.cluster_policy = between(random, 0, 1);
    }
    return kernel;
}

occplan_launch random_plain_launch(GRand *random, const occplan_gpu *gpu, occplan_launch kernel)
{
    for (;;) {
        occplan_launch launch = random_launch(random, occplan_gpu_describe(gpu)->arch, kernel);
        occplan_residency residency = OCCPLAN_RESIDENCY_INIT;
        launch.cluster.x = launch.cluster_policy = launch.no_opt_in = 0;
        if (occplan_compute_residency(gpu, &launch, &residency, NULL) != OCCPLAN_OK ||
            residency.launchable)
            return launch;
    }
}
