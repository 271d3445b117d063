/* Forms that need no compiler: other blocks, grids and shared memory. */
#include "answers/tune/tuning.h"

enum {
    PADDING_STEP = 512
};

typedef struct {
    tuned_kernel *kernel;
    const form *base;
    const occplan_gpu_info *gpu;
} starting_point;

static void add_launch(starting_point from, const char *kind, const occplan_launch *launch)
{
    if (!occplan_residency_of(from.gpu, launch).launchable)
        return;
    form *f = form_from(from.base, kind, from.base->bounds);
    f->launch = *launch;
    f->regridded |= same_dims(launch->threads, from.base->launch.threads) &&
                    !same_dims(launch->grid, from.base->launch.grid);
    f->cubin = from.base->cubin ? g_bytes_ref(from.base->cubin) : NULL;
    f->instructions = from.base->instructions ? g_bytes_ref(from.base->instructions) : NULL;
    f->spill_stores = from.base->spill_stores;
    f->stack = from.base->stack;
    count_blocks(from.gpu, f);
    add_form(from.kernel, f);
}

/* The same threads in blocks of `wanted`; more only where those do nothing. */
static bool reblock(const launch_freedom *freedom, size_t axis, uint32_t wanted, uint32_t *threads,
                    uint32_t *blocks)
{
    uint64_t total = (uint64_t)*threads * *blocks;
    bool may_grow =
        (!axis && freedom->any_grid) || (freedom->guarded[axis] && !freedom->sees_total[axis]);
    if (!freedom->any_block[axis])
        return true;
    *threads = wanted;
    *blocks = (uint32_t)MIN(divide_up(total, wanted), UINT32_MAX);
    return total % wanted == 0 || may_grow;
}

static void add_blocks(starting_point from)
{
    static const uint32_t shapes[][2] = {{32, 1}, {64, 1},  {128, 1}, {256, 1}, {512, 1}, {1024, 1},
                                         {16, 8}, {16, 16}, {32, 2},  {32, 4},  {32, 8},  {32, 16},
                                         {64, 2}, {64, 4},  {64, 8},  {128, 2}, {8, 16}};
    const launch_freedom *freedom = &from.kernel->freedom;
    for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
        occplan_launch l = from.base->launch;
        if (!reblock(freedom, 0, shapes[i][0], &l.threads.x, &l.grid.x) ||
            !reblock(freedom, 1, shapes[i][1], &l.threads.y, &l.grid.y) ||
            !reblock(freedom, 2, 1, &l.threads.z, &l.grid.z) || dim_count(l.threads) < WARP_SIZE ||
            (shapes[i][1] > 1 && !freedom->any_block[1]))
            continue;
        uint64_t before = dim_count(form_at(from.kernel, 0)->launch.threads);
        add_launch(from,
                   dim_count(l.threads) == before
                       ? "block_shape"
                       : occplan_try_kind_name(dim_count(l.threads) < before
                                                   ? OCCPLAN_TRY_SMALLER_BLOCKS
                                                   : OCCPLAN_TRY_LARGER_BLOCKS),
                   &l);
    }
}

static void add_grids(starting_point from)
{
    static const double waves[] = {0.25, 0.5, 1, 2, 4, 16, 64};
    occplan_launch l = from.base->launch;
    double wave =
        (double)occplan_residency_of(from.gpu, &l).concurrent_blocks / l.grid.y / l.grid.z;
    for (size_t i = 0; i < G_N_ELEMENTS(waves) && (waves[i] <= 1 || !from.kernel->freedom.may_wait);
         i++) {
        l.grid.x = (uint32_t)(waves[i] * wave);
        if (dim_count(l.grid) >= from.gpu->sms / 2)
            add_launch(from, occplan_try_kind_name(OCCPLAN_TRY_GRID), &l);
    }
}

static void add_carveouts(starting_point from)
{
    occplan_launch l = from.base->launch;
    uint32_t now = occplan_residency_of(from.gpu, &l).carveout_bytes;
    uint32_t last = now;
    for (l.carveout = 0; l.carveout <= 100; l.carveout += 50) {
        uint32_t carveout = occplan_residency_of(from.gpu, &l).carveout_bytes;
        if (carveout != now && carveout != last)
            add_launch(from, occplan_try_kind_name(OCCPLAN_TRY_CARVEOUT), &l);
        last = carveout;
    }
}

/* Unused shared memory, in the smallest carve-out that will do, since the rest is the L1 cache. */
static void add_padding(starting_point from, uint32_t blocks)
{
    occplan_launch l = from.base->launch;
    occplan_launch best = l;
    uint32_t least = UINT32_MAX;
    for (l.carveout = 0; l.carveout <= 100; l.carveout++)
        for (l.smem = from.base->launch.smem; l.smem < from.gpu->arch->smem_per_sm / blocks;
             l.smem += PADDING_STEP) {
            occplan_residency fit = occplan_residency_of(from.gpu, &l);
            if (fit.blocks_per_sm == blocks && fit.carveout_bytes < least)
                best = l, least = fit.carveout_bytes;
        }
    add_launch(from, "fewer_blocks", &best);
}

void add_launch_forms(tuned_kernel *k, const form *base, const occplan_gpu_info *gpu)
{
    starting_point from = {k, base, gpu};
    const occplan_launch *launch = &base->launch;
    bool in_groups = launch->cooperative || dim_count(launch->cluster) > 1;
    if (!in_groups && !has_bounds(base) && k->ptx && !k->ptx->threads.x)
        add_blocks(from);
    if (!in_groups && k->freedom.any_grid)
        add_grids(from);
    if (launch->smem != form_at(k, 0)->launch.smem)
        return;
    add_carveouts(from);
    occplan_residency fit = occplan_residency_of(gpu, launch);
    uint32_t needed = occplan_blocks_needed(gpu, launch, &fit);
    for (uint32_t eighths = 6; eighths && !k->freedom.may_wait; eighths -= eighths > 2 ? 2 : 1)
        if (needed * eighths / 8)
            add_padding(from, needed * eighths / 8);
}
