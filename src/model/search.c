#include "model/search.h"

int64_t occplan_knob_value(const occplan_launch *launch, occplan_knob knob)
{
    const uint64_t values[] = {dim_count(launch->threads),
                               launch->regs,
                               MIN(launch->smem, OCCPLAN_HUGE),
                               MIN(launch->static_smem, OCCPLAN_HUGE),
                               launch->barriers,
                               launch->tmem_columns,
                               (uint64_t)(int64_t)launch->carveout,
                               dim_count(launch->cluster)};
    return (int64_t)values[knob];
}

occplan_launch occplan_turn_knob(const occplan_launch *launch, occplan_knob knob, int64_t value)
{
    occplan_launch turned = *launch;
    switch (knob) {
    case KNOB_THREADS:
        turned.threads = line_of((uint64_t)value);
        break;
    case KNOB_REGS:
        turned.regs = (uint32_t)value;
        break;
    case KNOB_SMEM:
        turned.smem = (uint64_t)value;
        break;
    case KNOB_STATIC_SMEM:
        turned.static_smem = (uint64_t)value;
        break;
    case KNOB_BARRIERS:
        turned.barriers = (uint32_t)value;
        break;
    case KNOB_TMEM_COLUMNS:
        turned.tmem_columns = (uint32_t)value;
        break;
    case KNOB_CARVEOUT:
        turned.carveout = (int32_t)value;
        break;
    case KNOB_CLUSTER:
        turned.cluster = value ? line_of((uint64_t)value) : (occplan_dim3){0, 0, 0};
        break;
    }
    return turned;
}

typedef struct {
    const occplan_gpu_info *gpu;
    const occplan_launch *launch;
    occplan_knob knob;
    occplan_resource resource;
    uint32_t blocks;
} question;

static bool keeps(const question *q, int64_t value)
{
    occplan_launch turned = occplan_turn_knob(q->launch, q->knob, value);
    occplan_residency result = occplan_residency_of(q->gpu, &turned);
    return (q->resource == ALL_RESOURCES ? result.blocks_per_sm : result.limits[q->resource]) >=
           q->blocks;
}

/* Under a hint, a larger block can get a larger carve-out and so more blocks: no bisecting. */
static bool is_hinted(const occplan_arch *arch, const occplan_launch *launch)
{
    return occplan_wanted_smem(arch, launch->carveout) < arch->smem_per_sm;
}

/* The largest value of a shared-memory knob that rounds to the same allocation as `value`. */
static int64_t end_of_unit(const question *q, int64_t value)
{
    occplan_launch turned = occplan_turn_knob(q->launch, q->knob, value);
    uint64_t own = own_smem(&turned);
    return value + (int64_t)(round_up(own, q->gpu->arch->smem_allocation_unit) - own);
}

int64_t occplan_largest_keeping(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                occplan_knob knob, int64_t most, occplan_resource resource,
                                uint32_t blocks)
{
    const question q = {gpu, launch, knob, resource, blocks};
    bool is_smem = knob == KNOB_SMEM || knob == KNOB_STATIC_SMEM;
    int64_t least = is_smem ? 0 : 1;
    most =
        MIN(most, knob == KNOB_THREADS ? gpu->arch->max_threads_per_block : gpu->arch->smem_per_sm);
    if (is_hinted(gpu->arch, launch) &&
        (is_smem || (knob == KNOB_THREADS && launch->smem_per_thread))) {
        while (most >= least && !keeps(&q, most))
            most = is_smem ? end_of_unit(&q, most) - gpu->arch->smem_allocation_unit : most - 1;
        return most >= least ? most : -1;
    }
    if (most < least || !keeps(&q, least))
        return -1;
    while (least < most) {
        int64_t middle = most - (most - least) / 2;
        if (keeps(&q, middle))
            least = middle;
        else
            most = middle - 1;
    }
    return least;
}

int64_t occplan_smem_headroom(const occplan_gpu_info *gpu, const occplan_launch *launch,
                              uint32_t blocks)
{
    if (!is_hinted(gpu->arch, launch))
        return occplan_largest_keeping(gpu, launch, KNOB_SMEM, INT64_MAX, ALL_RESOURCES, blocks);
    const question q = {gpu, launch, KNOB_SMEM, ALL_RESOURCES, blocks};
    int64_t bytes = end_of_unit(&q, (int64_t)launch->smem);
    while (keeps(&q, bytes + 1))
        bytes += gpu->arch->smem_allocation_unit;
    return bytes;
}

int64_t occplan_search_block_size(const occplan_gpu_info *gpu, const occplan_launch *launch)
{
    uint32_t ceiling = gpu->arch->max_threads_per_block;
    if (launch->launch_bounds)
        ceiling = MIN(ceiling, launch->launch_bounds);
    int64_t best = -1;
    uint64_t most_resident = 0;
    for (uint32_t threads = ceiling; threads > 0; threads = (threads - 1) / WARP_SIZE * WARP_SIZE) {
        occplan_launch turned = occplan_turn_knob(launch, KNOB_THREADS, threads);
        occplan_residency residency = occplan_residency_of(gpu, &turned);
        /* Clusters leave slots empty, and more of them at some block sizes than at others. */
        uint64_t blocks = MAX(residency.concurrent_blocks, residency.blocks_per_sm);
        /* A cooperative grid may fit only with smaller blocks, and fitting comes first. */
        uint64_t resident = threads * blocks + (residency.launchable ? OCCPLAN_HUGE : 0);
        if (resident > most_resident) {
            most_resident = resident;
            best = threads;
        }
    }
    return best;
}

occplan_launch occplan_with_block_size(const occplan_gpu_info *gpu, const occplan_launch *launch)
{
    if (launch->threads.x)
        return *launch;
    int64_t best = occplan_search_block_size(gpu, launch);
    return occplan_turn_knob(launch, KNOB_THREADS, best > 0 ? best : WARP_SIZE);
}

occplan_launch occplan_with_most_regs(const occplan_gpu_info *gpu, const occplan_launch *launch)
{
    if (launch->regs)
        return *launch;
    uint64_t threads = MAX(dim_count(launch->threads), launch->launch_bounds);
    occplan_launch largest = occplan_turn_knob(launch, KNOB_THREADS, (int64_t)MAX(threads, 1));
    int64_t most = occplan_largest_keeping(gpu, &largest, KNOB_REGS, gpu->arch->max_regs_per_thread,
                                           OCCPLAN_REGISTERS, 1);
    return occplan_turn_knob(launch, KNOB_REGS, most > 0 ? most : gpu->arch->max_regs_per_thread);
}

int64_t occplan_regs_for_blocks(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                uint32_t blocks)
{
    return occplan_largest_keeping(gpu, launch, KNOB_REGS, gpu->arch->max_regs_per_thread,
                                   OCCPLAN_REGISTERS, blocks);
}

uint32_t occplan_blocks_needed(const occplan_gpu_info *gpu, const occplan_launch *launch,
                               const occplan_residency *fit)
{
    uint64_t grid = dim_count(launch->grid);
    for (uint32_t blocks = 1; grid && !fit->upper_bound && blocks < fit->blocks_per_sm; blocks++)
        if (occplan_gpu_capacity(gpu, launch, blocks) >= grid)
            return blocks;
    return fit->blocks_per_sm;
}

static int64_t least_hint(const occplan_gpu_info *gpu, const occplan_launch *launch,
                          uint32_t blocks)
{
    const question q = {gpu, launch, KNOB_CARVEOUT, ALL_RESOURCES, blocks};
    for (int64_t percent = launch->carveout; percent >= 0 && percent <= 100; percent++)
        if (keeps(&q, percent))
            return percent > launch->carveout ? percent : -1;
    return -1;
}

block_target occplan_find_block_target(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                       uint32_t blocks)
{
    return (block_target){
        blocks, occplan_largest_keeping(gpu, launch, KNOB_SMEM, INT64_MAX, ALL_RESOURCES, blocks),
        occplan_largest_keeping(gpu, launch, KNOB_REGS, INT64_MAX, ALL_RESOURCES, blocks),
        occplan_largest_keeping(gpu, launch, KNOB_THREADS, INT64_MAX, ALL_RESOURCES, blocks),
        least_hint(gpu, launch, blocks)};
}
