/* Two kernels on one SM. */
#include "model/corun.h"

typedef struct {
    const occplan_launch *launch;
    occplan_residency alone;
} kernel;

static uint32_t room(uint64_t capacity, uint64_t taken, uint64_t each)
{
    if (each == 0)
        return OCCPLAN_UNLIMITED;
    return taken > capacity ? 0 : (uint32_t)((capacity - taken) / each);
}

static uint32_t register_room(const occplan_arch *arch, const kernel *first, uint32_t resident,
                              const kernel *second)
{
    if (second->alone.regs_per_warp == 0)
        return OCCPLAN_UNLIMITED;
    uint64_t taken_warps = resident * first->alone.warps_per_block;
    /* Warps go to the partitions strictly in turn, so the first one to fill stops them. */
    uint64_t warps = UINT64_MAX;
    uint32_t count = arch->reg_partitions;
    for (uint32_t p = 0; p < count; p++) {
        uint64_t here = taken_warps / count + (p < taken_warps % count);
        uint64_t fit = room(arch->regs_per_sm / count, here * first->alone.regs_per_warp,
                            second->alone.regs_per_warp);
        warps = MIN(warps, fit * count + (p + count - taken_warps % count) % count);
    }
    return (uint32_t)(warps / second->alone.warps_per_block);
}

/* A kernel waits for an SM that has less than its own blocks would fill, or more than its hint. */
static bool accepts_carveout(const occplan_arch *arch, const kernel *guest, uint32_t bytes)
{
    bool hinted = guest->launch->carveout != OCCPLAN_NO_CARVEOUT;
    return bytes >= occplan_least_carveout(arch, &guest->alone) &&
           (!hinted || bytes <= guest->alone.carveout_bytes);
}

static void count_room(const occplan_arch *arch, const kernel *first, const kernel *second,
                       occplan_corun *out)
{
    uint64_t resident = out->first_blocks_per_sm;
    uint32_t *limits = out->limits;
    for (size_t i = 0; i < OCCPLAN_RESOURCE_SLOTS; i++)
        limits[i] = OCCPLAN_UNLIMITED;
    limits[OCCPLAN_WARPS] =
        room(arch->max_threads_per_sm / WARP_SIZE, resident * first->alone.warps_per_block,
             second->alone.warps_per_block);
    limits[OCCPLAN_REGISTERS] = register_room(arch, first, out->first_blocks_per_sm, second);
    /* An SM's carve-out changes only while it is empty. */
    limits[OCCPLAN_SHARED_MEMORY] =
        !accepts_carveout(arch, second, out->first_carveout_bytes)
            ? 0
            : room(out->first_carveout_bytes, resident * first->alone.smem_per_block,
                   second->alone.smem_per_block);
    limits[OCCPLAN_BLOCKS] = room(arch->max_blocks_per_sm, resident, 1);
    if (arch->barriers_per_sm)
        limits[OCCPLAN_BARRIERS] = room(arch->barriers_per_sm, resident * first->launch->barriers,
                                        second->launch->barriers);
    limits[OCCPLAN_CLUSTER] = second->alone.limits[OCCPLAN_CLUSTER];
    limits[OCCPLAN_TENSOR_MEMORY] = room(arch->tmem_columns, resident * first->alone.tmem_per_block,
                                         second->alone.tmem_per_block);
}

occplan_corun occplan_corun_of(const occplan_gpu_info *gpu, const occplan_launch *first,
                               const occplan_launch *second)
{
    kernel host = {first, occplan_residency_of(gpu, first)};
    kernel guest = {second, occplan_residency_of(gpu, second)};
    occplan_corun out = {.first_carveout_bytes = host.alone.carveout_bytes,
                         .second_carveout_bytes = guest.alone.carveout_bytes};
    if (!host.alone.launchable || !guest.alone.launchable)
        return out;
    uint64_t grid = dim_count(first->grid);
    out.first_blocks_per_sm = 1;
    if (grid && gpu->sms) {
        out.first_blocks_per_sm = (uint32_t)CLAMP(grid / gpu->sms, 1, host.alone.blocks_per_sm);
        out.free_sms = grid < gpu->sms ? (uint32_t)(gpu->sms - grid) : 0;
    }
    count_room(gpu->arch, &host, &guest, &out);
    out.second_blocks_per_sm = OCCPLAN_UNLIMITED;
    for (size_t i = 0; i < OCCPLAN_RESOURCE_SLOTS; i++)
        out.second_blocks_per_sm = MIN(out.second_blocks_per_sm, out.limits[i]);
    for (size_t i = 0; i < OCCPLAN_RESOURCE_SLOTS; i++)
        out.limiters |= (uint32_t)(out.limits[i] == out.second_blocks_per_sm) << i;
    out.corun = out.second_blocks_per_sm > 0;
    return out;
}
