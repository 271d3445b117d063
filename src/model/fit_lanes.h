/* The vector form of fit.c, included once for each instruction set.
 *
 * Four vectors of 32-bit inputs are packed into one of bytes, where a table look-up is a shuffle.
 * Packing saturates, so a value out of range stays out of range. It may also reorder the launches;
 * unpacking the results puts them back. An array that the caller left out costs no work. */
#include "model/fit_lanes_smem.h"

/* Warps less one, and over 31 for a block that is empty or too large. */
INLINE vector warp_index(const uint32_t *threads)
{
    vector low = V(srli_epi16)(V(sub_epi16)(load_words(threads, 0), WORDS(1)), 5);
    vector high = V(srli_epi16)(V(sub_epi16)(load_words(threads, 1), WORDS(1)), 5);
    return V(packus_epi16)(low, high);
}

/* Registers in steps of 8, rounded up. The factor is a little over an eighth: enough that 256,
 * which no thread may have, lands on step 33, and too little to move any lower count. */
INLINE vector register_steps(const uint32_t *regs, size_t half)
{
    return V(mulhi_epu16)(V(adds_epu16)(load_words(regs, half), WORDS(7)), WORDS(8224));
}

typedef struct {
    vector warps, steps, by_smem;
} packed_launches;

INLINE packed_launches pack(const occplan_batch *batch, size_t at, vector by_smem)
{
    packed_launches packed = {warp_index(batch->threads + at), ZERO, by_smem};
    if (batch->regs)
        packed.steps = V(packus_epi16)(register_steps(batch->regs + at, 0),
                                       register_steps(batch->regs + at, 1));
    return packed;
}

INLINE vector register_limit(const occplan_lane_tables *tables, vector steps, vector warps)
{
    vector index = V(add_epi8)(steps, BYTES(-1));
    vector per_sm = look_up_32(tables->twice_warps_per_sm, index);
    if (!tables->block_may_fill_sm)
        per_sm = bytes_where_equal(
            V(subs_epu8)(warps, look_up_32(tables->last_warp_of_block, index)), ZERO, per_sm);
    vector fraction = look_up_32(tables->reciprocal_low, warps);
    vector whole = look_up_32(tables->reciprocal_high, warps);
    vector first =
        V(mulhi_epu16)(V(unpacklo_epi8)(per_sm, ZERO), V(unpacklo_epi8)(fraction, whole));
    vector second =
        V(mulhi_epu16)(V(unpackhi_epi8)(per_sm, ZERO), V(unpackhi_epi8)(fraction, whole));
    return BITS(or)(V(packus_epi16)(first, second), bytes_where_equal(steps, ZERO, BYTES(PLENTY)));
}

INLINE vector limiter(vector limit, vector blocks, occplan_resource resource)
{
    return bytes_where_equal(limit, blocks, BYTES(RESOURCE_BIT(resource)));
}

INLINE void fit_vector(const occplan_lane_tables *tables, const occplan_batch *batch, size_t at,
                       packed_launches packed)
{
    vector warps = packed.warps;
    vector by_smem = packed.by_smem;
    vector by_warps = look_up_32(tables->blocks_by_warps, warps);
    vector by_regs = batch->regs ? register_limit(tables, packed.steps, warps) : BYTES(PLENTY);
    /* The block slots and the barriers share one entry. */
    vector by_slots = BYTES(tables->blocks_by_barriers[1]);
    vector slot_limiters = BYTES(tables->limiters_by_barriers[1]);
    if (batch->barriers) {
        vector barriers = V(min_epu8)(load_bytes(batch->barriers + at), BYTES(MOST_BARRIERS + 1));
        by_slots = look_up_32(tables->blocks_by_barriers, barriers);
        slot_limiters = look_up_32(tables->limiters_by_barriers, barriers);
    }
    vector blocks = V(min_epu8)(V(min_epu8)(by_warps, by_slots), V(min_epu8)(by_smem, by_regs));
    store_bytes_as_ints(batch->blocks_per_sm + at, blocks);
    if (batch->limiters)
        store_bytes_as_ints(batch->limiters + at,
                            BITS(or)(BITS(or)(limiter(by_warps, blocks, OCCPLAN_WARPS),
                                              limiter(by_regs, blocks, OCCPLAN_REGISTERS)),
                                     BITS(or)(limiter(by_smem, blocks, OCCPLAN_SHARED_MEMORY),
                                              bytes_where_equal(by_slots, blocks, slot_limiters))));
}

INLINE bool is_usual(const occplan_lane_tables *tables, const occplan_batch *batch)
{
    return batch->regs && batch->smem && batch->limiters && !batch->barriers && !batch->carveout &&
           tables->block_may_fill_sm;
}

/* Threads, registers and shared memory alone. Packing a turn ahead hides the divisions' delay. */
TARGET __attribute__((noinline)) static void fit_usual(occplan_lane_tables tables,
                                                       occplan_batch batch, size_t vectors)
{
    if (!is_usual(&tables, &batch))
        __builtin_unreachable(); /* so the loop is compiled without the other cases */
    packed_launches next = pack(&batch, 0, unhinted_smem_limit(&tables, batch.smem));
    size_t at = LAUNCHES;
    for (; at < vectors * LAUNCHES; at += LAUNCHES) {
        packed_launches ready = next;
        next = pack(&batch, at, unhinted_smem_limit(&tables, batch.smem + at));
        fit_vector(&tables, &batch, at - LAUNCHES, ready);
    }
    fit_vector(&tables, &batch, at - LAUNCHES, next);
}

TARGET size_t FIT_PATH(const occplan_gpu *gpu, const occplan_batch *given)
{
    /* Copies, which the stores cannot alias. */
    const occplan_lane_tables tables = gpu->lanes;
    const occplan_batch batch = *given;
    size_t vectors = MIN(batch.count, FIT_CHUNK) / LAUNCHES;
    if (vectors && is_usual(&tables, &batch)) {
        fit_usual(tables, batch, vectors);
        return vectors * LAUNCHES;
    }
    vector by_smem[FIT_CHUNK / LAUNCHES];
    if (batch.carveout && has_hints(batch.carveout, vectors))
        hinted_smem_limits(&tables, &batch, gpu->arch.carveout_rule, vectors, by_smem);
    else
        for (size_t i = 0; i < vectors; i++)
            by_smem[i] = batch.smem ? unhinted_smem_limit(&tables, batch.smem + i * LAUNCHES)
                                    : BYTES(tables.blocks_without_smem);
    for (size_t i = 0; i < vectors; i++)
        fit_vector(&tables, &batch, i * LAUNCHES, pack(&batch, i * LAUNCHES, by_smem[i]));
    return vectors * LAUNCHES;
}
