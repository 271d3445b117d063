/* The model of residency.c again, from look-up tables. */
#include "model/fit.h"

static void fill_row(occplan_fit_entry *row, const occplan_arch *arch, uint32_t regs)
{
    bool valid = regs && regs <= arch->max_regs_per_thread;
    uint32_t per_sm = valid ? occplan_warps_per_sm(arch, regs) : 0;
    uint32_t per_block = valid ? occplan_warps_per_block(arch, regs) : 0;
    for (uint32_t warps = 0; warps <= MOST_WARPS_PER_BLOCK + 1; warps++) {
        bool exists = warps && warps <= MOST_WARPS_PER_BLOCK;
        row[warps] = occplan_fit_by_slots(arch);
        row[warps] =
            occplan_lesser_fit(row[warps], occplan_blocks_by_warps(arch, warps), OCCPLAN_WARPS);
        if (regs)
            row[warps] = occplan_lesser_fit(
                row[warps], exists && warps <= per_block ? per_sm / warps : 0, OCCPLAN_REGISTERS);
    }
}

void occplan_fit_tables_init(occplan_fit_tables *tables, const occplan_arch *arch)
{
    for (uint32_t count = 0; count <= MOST_BARRIERS; count++)
        tables->blocks_by_barriers[count] =
            count && arch->barriers_per_sm ? (uint8_t)MIN(arch->barriers_per_sm / count, PLENTY)
                                           : PLENTY;
    tables->blocks_by_barriers[MOST_BARRIERS + 1] = 0;
    /* Counts that are allocated alike share a row, which keeps the table in the cache. */
    for (uint32_t regs = 0, rows = 0, last = UINT32_MAX; regs <= MOST_REGS + 1; regs++) {
        uint32_t allocated =
            regs <= arch->max_regs_per_thread ? occplan_regs_per_warp(arch, regs) : UINT32_MAX;
        if (allocated != last)
            fill_row(tables->by_regs_and_warps + (size_t)FIT_ROW * rows++, arch, regs);
        tables->row_by_regs[regs] = (uint16_t)(FIT_ROW * (rows - 1));
        last = allocated;
    }
    for (int32_t percent = 0; percent <= 100; percent++)
        tables->wanted_by_hint[percent] = occplan_wanted_smem(arch, percent);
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

static inline uint32_t hinted_bytes(const occplan_gpu *gpu, uint32_t own, uint32_t block,
                                    uint32_t percent)
{
    const occplan_arch *arch = &gpu->arch;
    uint32_t wanted = gpu->tables.wanted_by_hint[MIN(percent, 100)];
    uint64_t needed = block;
    if (arch->carveout_rule == OCCPLAN_CARVEOUT_MEASURED) {
        uint32_t count = own ? wanted / own : arch->max_blocks_per_sm;
        needed *= count + !count;
    }
    needed = MAX(needed, wanted);
    needed = MIN(needed, arch->smem_per_sm);
    return gpu->tables.carveout_kib[(needed + 1023) / 1024] * 1024U;
}

static inline uint32_t smem_limit(const occplan_gpu *gpu, uint64_t smem, int32_t carveout)
{
    const occplan_arch *arch = &gpu->arch;
    uint32_t valid = mask_if(smem <= arch->smem_per_block_optin);
    uint32_t own =
        (((uint32_t)smem & valid) + arch->smem_allocation_unit - 1) & -arch->smem_allocation_unit;
    uint32_t block = own + arch->smem_reserved;
    uint32_t bytes = arch->smem_per_sm;
    if (carveout != OCCPLAN_NO_CARVEOUT) {
        bytes = hinted_bytes(gpu, own, block, (uint32_t)carveout);
        valid &= mask_if((uint32_t)carveout <= 100);
    }
    return (block ? bytes / block : PLENTY) & valid;
}

static inline occplan_fit fit(const occplan_gpu *gpu, uint32_t threads, uint32_t regs,
                              uint64_t smem, uint32_t barriers, int32_t carveout)
{
    const occplan_fit_tables *tables = &gpu->tables;
    uint32_t warps =
        (MIN(threads, WARP_SIZE * (MOST_WARPS_PER_BLOCK + 1)) + WARP_SIZE - 1) / WARP_SIZE;
    occplan_fit_entry entry =
        tables->by_regs_and_warps[tables->row_by_regs[MIN(regs, MOST_REGS + 1)] + warps];
    uint32_t by_barriers = tables->blocks_by_barriers[MIN(barriers, MOST_BARRIERS + 1)];
    uint32_t by_smem = smem_limit(gpu, smem, carveout);
    uint32_t blocks = MIN(entry.blocks, by_barriers);
    blocks = MIN(blocks, by_smem);
    return (occplan_fit){blocks, (entry.limiters & mask_if(entry.blocks == blocks)) |
                                     (uint32_t)(by_smem == blocks) << OCCPLAN_SHARED_MEMORY |
                                     (uint32_t)(by_barriers == blocks) << OCCPLAN_BARRIERS};
}

occplan_fit occplan_fit_one(const occplan_gpu *gpu, uint32_t threads, uint32_t regs, uint64_t smem,
                            uint32_t barriers, int32_t carveout)
{
    return fit(gpu, threads, regs, smem, barriers, carveout);
}

size_t occplan_fit_portable(const occplan_gpu *gpu, const occplan_batch *given)
{
    const occplan_batch batch = *given;
    for (size_t i = 0; i < batch.count; i++) {
        occplan_fit result =
            fit(gpu, batch.threads[i], batch.regs ? batch.regs[i] : 0,
                batch.smem ? batch.smem[i] : 0, batch.barriers ? batch.barriers[i] : 1,
                batch.carveout ? batch.carveout[i] : OCCPLAN_NO_CARVEOUT);
        batch.blocks_per_sm[i] = result.blocks_per_sm;
        if (batch.limiters)
            batch.limiters[i] = result.limiters;
    }
    return batch.count;
}
