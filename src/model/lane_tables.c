/* The byte-wide tables of fit_lanes.h. */
#include "model/fit.h"

enum {
    REGISTER_STEP = 8
};

/* Every real chip passes. A user's own architecture that does not gets the portable path. */
static bool suits_lanes(const occplan_arch *arch)
{
    uint32_t unit = arch->smem_allocation_unit;
    for (size_t i = 0; i < arch->carveout_count; i++)
        if (arch->carveouts[i] % LANE_PAGE_BYTES)
            return false;
    return arch->reg_allocation_unit == REGISTER_STEP * WARP_SIZE &&
           arch->max_regs_per_thread == 255 && arch->max_blocks_per_sm <= 64 &&
           arch->max_threads_per_sm <= 2048 && unit >= 128 &&
           arch->smem_per_sm <= LANE_MOST_PAGES * LANE_PAGE_BYTES &&
           arch->smem_per_sm / unit > arch->max_blocks_per_sm &&
           arch->smem_per_block_optin % unit == 0 && arch->smem_reserved % unit == 0 &&
           arch->smem_reserved <= 1024 &&
           (arch->smem_reserved || arch->carveout_rule != OCCPLAN_CARVEOUT_MEASURED);
}

void occplan_lane_tables_init(occplan_lane_tables *lanes, const occplan_arch *arch,
                              const occplan_fit_tables *tables)
{
    *lanes = (occplan_lane_tables){.usable = suits_lanes(arch)};
    if (!lanes->usable)
        return;
    lanes->block_may_fill_sm =
        arch->smem_per_block_optin + arch->smem_reserved == arch->smem_per_sm;
    for (uint32_t i = 0; i < MOST_WARPS_PER_BLOCK; i++) {
        uint32_t reciprocal = (uint32_t)divide_up(1 << 15, i + 1);
        uint32_t regs = i * REGISTER_STEP + 1;
        uint32_t per_block = MIN(occplan_warps_per_block(arch, regs), MOST_WARPS_PER_BLOCK);
        uint32_t per_sm = per_block ? occplan_warps_per_sm(arch, regs) : 0;
        lanes->blocks_by_warps[i] = (uint8_t)occplan_blocks_by_warps(arch, i + 1);
        lanes->reciprocal_low[i] = (uint8_t)reciprocal;
        lanes->reciprocal_high[i] = (uint8_t)(reciprocal >> 8);
        /* Doubled, since the reciprocal is halved to fit a word. */
        lanes->twice_warps_per_sm[i] = (uint8_t)MIN(2 * per_sm, PLENTY);
        lanes->last_warp_of_block[i] = (uint8_t)(MAX(per_block, 1) - 1);
        if (per_block < MIN(per_sm, MOST_WARPS_PER_BLOCK))
            lanes->block_may_fill_sm = false;
    }
    for (uint32_t count = 0; count <= MOST_BARRIERS + 1; count++) {
        occplan_fit_entry entry = occplan_lesser_fit(
            occplan_fit_by_slots(arch), tables->blocks_by_barriers[count], OCCPLAN_BARRIERS);
        lanes->blocks_by_barriers[count] = entry.blocks;
        lanes->limiters_by_barriers[count] = entry.limiters;
    }
    for (uint64_t pages = 0; pages <= LANE_MOST_PAGES; pages++)
        lanes->carveout_pages[pages] =
            (uint8_t)(occplan_carveout_holding(arch, pages * LANE_PAGE_BYTES) / LANE_PAGE_BYTES);
    uint32_t unit = arch->smem_allocation_unit;
    lanes->unit_bits = (uint16_t)__builtin_ctz(unit);
    lanes->page_units = (uint16_t)(LANE_PAGE_BYTES / unit);
    lanes->page_reciprocal = (uint16_t)(65536 / lanes->page_units);
    lanes->reserved_units = (uint16_t)(arch->smem_reserved / unit);
    lanes->most_own_units = (uint16_t)(arch->smem_per_block_optin / unit);
    lanes->sm_pages = (uint16_t)(arch->smem_per_sm / LANE_PAGE_BYTES);
    lanes->sm_hundreds = (uint16_t)(arch->smem_per_sm / unit / 100);
    lanes->sm_rest = (uint16_t)(arch->smem_per_sm / unit % 100);
    lanes->most_blocks = (uint16_t)arch->max_blocks_per_sm;
    lanes->reserved_bytes = (uint16_t)arch->smem_reserved;
    lanes->blocks_without_smem =
        (uint16_t)(arch->smem_reserved ? MIN(arch->smem_per_sm / arch->smem_reserved, PLENTY)
                                       : PLENTY);
}
