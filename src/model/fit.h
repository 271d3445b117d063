#ifndef OCCPLAN_MODEL_FIT_H
#define OCCPLAN_MODEL_FIT_H

#include "model/residency.h"

#include <occplan/fit.h>

enum {
    FIT_CHUNK = 1024,
    FIT_WIDEST_VECTOR = 64
};

static inline uint32_t occplan_blocks_by_warps(const occplan_arch *arch, uint32_t warps)
{
    return warps && warps * WARP_SIZE <= arch->max_threads_per_block
               ? arch->max_threads_per_sm / WARP_SIZE / warps
               : 0;
}

static inline occplan_fit_entry occplan_fit_by_slots(const occplan_arch *arch)
{
    return (occplan_fit_entry){(uint8_t)arch->max_blocks_per_sm, RESOURCE_BIT(OCCPLAN_BLOCKS)};
}

static inline occplan_fit_entry occplan_lesser_fit(occplan_fit_entry entry, uint32_t blocks,
                                                   occplan_resource resource)
{
    if (blocks > entry.blocks)
        return entry;
    return (occplan_fit_entry){
        (uint8_t)blocks,
        (uint8_t)((blocks == entry.blocks ? entry.limiters : 0) | RESOURCE_BIT(resource))};
}

/* A path answers as many leading launches as suit it and returns their number. */
size_t occplan_fit_portable(const occplan_gpu *gpu, const occplan_batch *given);
size_t occplan_fit_avx2(const occplan_gpu *gpu, const occplan_batch *given);
size_t occplan_fit_avx512(const occplan_gpu *gpu, const occplan_batch *given);
size_t occplan_fit_neon(const occplan_gpu *gpu, const occplan_batch *given);

/* occplan_fit_batch, once the batch has been checked. */
void occplan_fit_arrays(const occplan_gpu *gpu, const occplan_batch *batch);

#endif
