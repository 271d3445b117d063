/* From one SM to the whole GPU: cluster groups, and the limits on a grid. */
#include "model/residency.h"

uint32_t occplan_cluster_ceiling(const occplan_arch *arch, const occplan_launch *launch)
{
    if (launch->no_opt_in || !arch->max_cluster_portable)
        return arch->max_cluster_portable;
    return arch->max_cluster_size ? arch->max_cluster_size
                                  : MAX(ASSUMED_MOST_CLUSTER, arch->max_cluster_portable);
}

/* The driver decides which groups can take a cluster by its own count, which a hint can make low.
 */
static bool takes_clusters(const occplan_arch *arch, const occplan_launch *launch, uint64_t sms)
{
    uint64_t size = cluster_size(arch, launch);
    if (launch->cluster_policy != OCCPLAN_CLUSTER_BALANCE)
        return sms >= size;
    uint64_t block = MAX(rounded_smem(arch, launch) + arch->smem_reserved, 1);
    return sms * (occplan_hinted_carveout(arch, launch, OCCPLAN_CARVEOUT_API) / block) >= size;
}

uint64_t occplan_gpu_capacity(const occplan_gpu_info *gpu, const occplan_launch *launch,
                              uint32_t per_sm)
{
    uint64_t size = cluster_size(gpu->arch, launch);
    if (size == 0)
        return (uint64_t)gpu->sms * per_sm;
    /* Without a layout, one group of all the SMs gives the upper bound. */
    const uint32_t *groups = gpu->cluster_group_count ? gpu->cluster_groups : &gpu->sms;
    uint64_t clusters = 0;
    for (size_t i = 0; i < MAX(gpu->cluster_group_count, 1); i++)
        if (takes_clusters(gpu->arch, launch, groups[i]))
            clusters += (uint64_t)groups[i] * per_sm / size;
    return clusters * size;
}

uint64_t occplan_cooperative_capacity(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                      const occplan_residency *residency)
{
    /* The driver checks with its own count, even where the hardware would hold more. */
    return occplan_gpu_capacity(gpu, launch,
                                MIN(residency->blocks_per_sm, residency->api_blocks_per_sm));
}

occplan_grid_fault occplan_check_grid(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                      const occplan_residency *residency)
{
    occplan_dim3 grid = launch->grid;
    occplan_dim3 cluster = launch->cluster;
    if (grid.x > INT32_MAX || grid.y > MOST_GRID_YZ || grid.z > MOST_GRID_YZ)
        return GRID_TOO_LARGE;
    if (cluster.x && (grid.x % cluster.x || grid.y % cluster.y || grid.z % cluster.z))
        return GRID_SPLITS_A_CLUSTER;
    if (launch->cooperative && !gpu->arch->cooperative_launch)
        return GRID_NO_COOPERATIVE;
    if (launch->cooperative && residency->concurrent_blocks &&
        dim_count(grid) > occplan_cooperative_capacity(gpu, launch, residency))
        return GRID_TOO_LARGE_TO_COOPERATE;
    return GRID_FINE;
}
