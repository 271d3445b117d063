/* What an occplan_gpu holds: its description, and look-up tables for the fast paths. */
#ifndef OCCPLAN_MODEL_GPU_H
#define OCCPLAN_MODEL_GPU_H

#include <occplan/gpu.h>

enum {
    WARP_SIZE = 32,
    MOST_WARPS_PER_BLOCK = 32,
    MOST_REGS = 256,
    MOST_BARRIERS = 16,
    MOST_SMEM_KIB = 1024,
    /* Stands for "no limit" in the tables: more than any block limit, and still a byte. */
    PLENTY = 255
};

typedef struct {
    uint8_t blocks, limiters;
} occplan_fit_entry;

enum {
    FIT_ROW = MOST_WARPS_PER_BLOCK + 2
};

/* The last entry for warps, registers and barriers stands for every value that is out of range. */
typedef struct {
    uint8_t blocks_by_barriers[MOST_BARRIERS + 2];
    uint16_t row_by_regs[MOST_REGS + 2];
    uint32_t wanted_by_hint[101];             /* bytes, by percent */
    uint16_t carveout_kib[MOST_SMEM_KIB + 1]; /* the smallest carve-out of at least so many KiB */
    occplan_fit_entry by_regs_and_warps[(MOST_REGS + 2) * FIT_ROW]; /* and by block slots */
} occplan_fit_tables;

enum {
    LANE_PAGE_BYTES = 4096,
    LANE_MOST_PAGES = 63,
    /* Stands for every larger size, so that no sum wraps. */
    LANE_MOST_SMEM = 1 << 20
};

/* The same for the vector paths. Shared memory is in allocation units and in pages of 4 KiB. */
typedef struct {
    uint8_t blocks_by_warps[32], reciprocal_low[32], reciprocal_high[32]; /* by warps - 1 */
    uint8_t twice_warps_per_sm[32], last_warp_of_block[32];               /* by (regs - 1) / 8 */
    uint8_t blocks_by_barriers[32], limiters_by_barriers[32];             /* and by block slots */
    uint8_t carveout_pages[LANE_MOST_PAGES + 1]; /* of the smallest that has at least so many */
    uint16_t unit_bits, page_units, page_reciprocal, reserved_units, most_own_units;
    uint16_t sm_pages, sm_hundreds, sm_rest, most_blocks, reserved_bytes, blocks_without_smem;
    bool block_may_fill_sm; /* then the limits on one block need no check of their own */
    bool usable;
} occplan_lane_tables;

struct occplan_gpu {
    occplan_gpu_info info;
    occplan_arch arch;
    occplan_fit_tables tables;
    occplan_lane_tables lanes;
    void *storage; /* the catalog's: what `info` and `arch` point into */
};

void occplan_fit_tables_init(occplan_fit_tables *tables, const occplan_arch *arch);
void occplan_lane_tables_init(occplan_lane_tables *lanes, const occplan_arch *arch,
                              const occplan_fit_tables *tables);

#endif
