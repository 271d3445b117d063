/* The model of residency.c again, from look-up tables and without a branch on the launch. */
#include "model/fit.h"

enum { RECIPROCAL_BITS = 16 };

void occplan_fit_tables_init(occplan_fit_tables *tables, const occplan_arch *arch)
{
    *tables = (occplan_fit_tables){0};
    for (uint32_t warps = 1; warps <= MOST_WARPS_PER_BLOCK; warps++) {
        tables->warps_reciprocal[warps] = (uint32_t)divide_up(1 << RECIPROCAL_BITS, warps);
        if (warps * WARP_SIZE <= arch->max_threads_per_block)
            tables->blocks_by_warps[warps] = (uint8_t)(arch->max_threads_per_sm / WARP_SIZE / warps);
    }
    for (uint32_t count = 0; count <= MOST_BARRIERS; count++)
        tables->blocks_by_barriers[count] =
            count && arch->barriers_per_sm ? (uint8_t)MIN(arch->barriers_per_sm / count, PLENTY) : PLENTY;
    for (uint32_t regs = 1; regs <= arch->max_regs_per_thread; regs++) {
        /* Capped where the reciprocals are still exact and the warp limit is lower anyway. */
        tables->warps_by_regs[regs].per_sm = (uint16_t)MIN(occplan_warps_per_sm(arch, regs), 1024);
        tables->warps_by_regs[regs].per_block = (uint16_t)occplan_warps_per_block(arch, regs);
    }
    for (int32_t percent = OCCPLAN_NO_CARVEOUT; percent <= 100; percent++)
        tables->wanted_by_hint[percent + 1] = occplan_wanted_smem(arch, percent);
    for (size_t kib = 0, i = 0; kib <= arch->smem_per_sm / 1024; kib++) {
        i += arch->carveouts[i] < kib * 1024;
        tables->carveout_kib[kib] = (uint16_t)(arch->carveouts[i] / 1024);
    }
}

/* All ones when true. Compilers turn ?: back into branches, which random launches mispredict. */
static inline uint32_t mask_if(bool condition)
{
    return 0U - condition;
}

static inline uint32_t smem_limit(const occplan_gpu *gpu, uint64_t smem, int32_t carveout)
{
    const occplan_arch *arch = &gpu->arch;
    uint32_t hint = MIN((uint32_t)carveout + 1, 102);
    uint32_t wanted = gpu->tables.wanted_by_hint[hint];
    uint32_t valid = mask_if(smem <= arch->smem_per_block_optin) & mask_if(hint < 102);
    uint32_t unit = arch->smem_allocation_unit;
    uint32_t own = (((uint32_t)smem & valid) + unit - 1) & -unit;
    uint32_t block = own + arch->smem_reserved;
    uint64_t needed = block;
    if (arch->carveout_rule == OCCPLAN_CARVEOUT_MEASURED) {
        uint32_t dividend = (wanted & mask_if(own)) | (arch->max_blocks_per_sm & mask_if(!own));
        uint32_t count = dividend / (own + !own);
        needed *= count + !count;
    }
    needed = MAX(needed, wanted);
    needed = MIN(needed, arch->smem_per_sm);
    uint32_t bytes = gpu->tables.carveout_kib[(needed + 1023) / 1024] * 1024U;
    return (bytes / (block + !block) | mask_if(!block)) & valid;
}

static inline occplan_fit fit(const occplan_gpu *gpu, uint32_t threads, uint32_t regs, uint64_t smem,
                              uint32_t barriers, int32_t carveout)
{
    const occplan_fit_tables *tables = &gpu->tables;
    uint32_t all_warps = (uint32_t)(((uint64_t)threads + WARP_SIZE - 1) / WARP_SIZE);
    uint32_t warps = MIN(all_warps, MOST_WARPS_PER_BLOCK + 1);
    uint32_t row = MIN(regs, MOST_REGS + 1);
    uint32_t by_warps = tables->blocks_by_warps[warps];
    uint32_t by_regs = tables->warps_by_regs[row].per_sm * tables->warps_reciprocal[warps] >> RECIPROCAL_BITS;
    by_regs = (by_regs & mask_if(warps <= tables->warps_by_regs[row].per_block)) | mask_if(!regs);
    uint32_t by_smem = smem_limit(gpu, smem, carveout);
    uint32_t by_slots = gpu->arch.max_blocks_per_sm;
    uint32_t by_barriers = tables->blocks_by_barriers[MIN(barriers, MOST_BARRIERS + 1)];

    uint32_t blocks = MIN(by_warps, by_slots);
    blocks = MIN(blocks, by_barriers);
    blocks = MIN(blocks, by_regs);
    blocks = MIN(blocks, by_smem);
    return (occplan_fit){blocks, (uint32_t)(by_warps == blocks) << OCCPLAN_WARPS |
                                     (uint32_t)(by_regs == blocks) << OCCPLAN_REGISTERS |
                                     (uint32_t)(by_smem == blocks) << OCCPLAN_SHARED_MEMORY |
                                     (uint32_t)(by_slots == blocks) << OCCPLAN_BLOCKS |
                                     (uint32_t)(by_barriers == blocks) << OCCPLAN_BARRIERS};
}

occplan_fit occplan_fit_one(const occplan_gpu *gpu, uint32_t threads, uint32_t regs, uint64_t smem,
                            uint32_t barriers, int32_t carveout)
{
    return fit(gpu, threads, regs, smem, barriers, carveout);
}

size_t occplan_fit_portable(const occplan_gpu *gpu, const occplan_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        occplan_fit result = fit(gpu, batch->threads[i], batch->regs[i], batch->smem[i],
                                 batch->barriers[i], batch->carveout[i]);
        batch->blocks_per_sm[i] = result.blocks_per_sm;
        batch->limiters[i] = result.limiters;
    }
    return batch->count;
}
