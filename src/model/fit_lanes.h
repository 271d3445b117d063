/* The vector form of fit.c, included once for each instruction set.
 *
 * Four vectors of 32-bit inputs are packed into one of bytes, where a table look-up is a shuffle.
 * Packing saturates, so a value out of range stays out of range. It also reorders the launches;
 * unpacking the results puts them back. */

#define INLINE TARGET static inline __attribute__((always_inline))
#define BYTES(value) V(set1_epi8)((char)(value))
#define WORDS(value) V(set1_epi16)((short)(value))
#define ZERO BITS(setzero)()

enum { INTS = sizeof(vector) / sizeof(uint32_t), LAUNCHES = sizeof(vector) };

INLINE vector load(const void *array, size_t index)
{
    return BITS(loadu)((const vector *)array + index);
}

/* Signed saturation: read as unsigned, anything over 32767 stays over it. */
INLINE vector load_words(const void *array, size_t half)
{
    return V(packs_epi32)(load(array, 2 * half), load(array, 2 * half + 1));
}

INLINE void store_bytes_as_ints(uint32_t *array, vector bytes)
{
    vector low = V(unpacklo_epi8)(bytes, ZERO);
    vector high = V(unpackhi_epi8)(bytes, ZERO);
    BITS(storeu)((vector *)array, V(unpacklo_epi16)(low, ZERO));
    BITS(storeu)((vector *)array + 1, V(unpackhi_epi16)(low, ZERO));
    BITS(storeu)((vector *)array + 2, V(unpacklo_epi16)(high, ZERO));
    BITS(storeu)((vector *)array + 3, V(unpackhi_epi16)(high, ZERO));
}

/* From a table of 32 bytes; 0 for an index past it. A shuffle gives 0 where the top bit is set. */
INLINE vector look_up(const uint8_t *table, vector index)
{
    vector low = V(adds_epu8)(index, BYTES(0x70));
    vector high = V(adds_epu8)(V(sub_epi8)(index, BYTES(16)), BYTES(0x70));
    return BITS(or)(V(shuffle_epi8)(table_row(table), low),
                    V(shuffle_epi8)(table_row(table + 16), high));
}

/* Exact: both are far below 2^24. */
INLINE vector divide_words(vector dividend, vector divisor)
{
    vector low = V(cvttps_epi32)(V(div_ps)(V(cvtepi32_ps)(V(unpacklo_epi16)(dividend, ZERO)),
                                           V(cvtepi32_ps)(V(unpacklo_epi16)(divisor, ZERO))));
    vector high = V(cvttps_epi32)(V(div_ps)(V(cvtepi32_ps)(V(unpackhi_epi16)(dividend, ZERO)),
                                            V(cvtepi32_ps)(V(unpackhi_epi16)(divisor, ZERO))));
    return V(packs_epi32)(low, high);
}

/* Exact up to 43698. */
INLINE vector hundredth(vector words)
{
    return V(srli_epi16)(V(mulhi_epu16)(words, WORDS(5243)), 3);
}

/* Warps less one, and over 31 for a block that is empty or too large. */
INLINE vector warp_index(const uint32_t *threads)
{
    vector low = V(srli_epi16)(V(sub_epi16)(load_words(threads, 0), WORDS(1)), 5);
    vector high = V(srli_epi16)(V(sub_epi16)(load_words(threads, 1), WORDS(1)), 5);
    return V(packus_epi16)(low, high);
}

/* Registers in steps of 8, less one. 0 and all from 256 on land past the table. */
INLINE vector register_step(vector regs)
{
    return V(srli_epi16)(V(adds_epu16)(V(sub_epi16)(regs, WORDS(1)), V(srli_epi16)(regs, 8)), 3);
}

INLINE vector register_limit(const occplan_lane_tables *tables, const uint32_t *regs, vector warps)
{
    vector low = load_words(regs, 0);
    vector high = load_words(regs, 1);
    vector step = V(packus_epi16)(register_step(low), register_step(high));
    vector too_many = V(subs_epu8)(warps, look_up(tables->last_warp_of_block, step));
    vector per_sm = bytes_where_equal(too_many, ZERO, look_up(tables->warps_per_sm, step));
    vector fraction = look_up(tables->reciprocal_low, warps);
    vector whole = look_up(tables->reciprocal_high, warps);
    vector first = V(mulhi_epu16)(V(slli_epi16)(V(unpacklo_epi8)(per_sm, ZERO), 1),
                                  V(unpacklo_epi8)(fraction, whole));
    vector second = V(mulhi_epu16)(V(slli_epi16)(V(unpackhi_epi8)(per_sm, ZERO), 1),
                                   V(unpackhi_epi8)(fraction, whole));
    return BITS(or)(V(packus_epi16)(first, second),
                    bytes_where_equal(V(packs_epi16)(low, high), ZERO, BYTES(PLENTY)));
}

INLINE vector barrier_limit(const occplan_lane_tables *tables, const uint32_t *barriers)
{
    return look_up(tables->blocks_by_barriers,
                   V(packs_epi16)(load_words(barriers, 0), load_words(barriers, 1)));
}

/* Shared memory in allocation units, as words. */
typedef struct {
    vector block; /* with the reserve */
    vector pages; /* that the carve-out must hold */
    vector excess; /* not 0 when the block is too large */
} smem_need;

INLINE vector smem_units(const occplan_lane_tables *tables, vector bytes)
{
    vector capped = V(min_epu32)(bytes, V(set1_epi32)(1 << 20));
    return V(srlv_epi32)(V(add_epi32)(capped, V(set1_epi32)((1 << tables->unit_bits) - 1)),
                         V(set1_epi32)(tables->unit_bits));
}

INLINE smem_need need_of(const occplan_lane_tables *tables, const uint32_t *smem, size_t half,
                         vector percent, bool hinted, bool measured)
{
    vector own = V(packs_epi32)(smem_units(tables, load(smem, 2 * half)),
                                smem_units(tables, load(smem, 2 * half + 1)));
    smem_need need = {V(add_epi16)(own, WORDS(tables->reserved_units)), ZERO,
                      V(subs_epu16)(own, WORDS(tables->most_own_units))};
    if (!hinted)
        return need;
    /* percent * units / 100 in two parts, each of which fits a word */
    vector whole = V(mullo_epi16)(percent, WORDS(tables->sm_hundreds));
    vector rest = V(mullo_epi16)(percent, WORDS(tables->sm_rest));
    vector units = need.block;
    if (measured) {
        vector count = divide_words(V(add_epi16)(whole, hundredth(rest)), V(max_epu16)(own, WORDS(1)));
        count = words_where_equal(own, ZERO, WORDS(tables->most_blocks), V(max_epu16)(count, WORDS(1)));
        units = V(mullo_epi16)(units, count);
    }
    units = V(max_epu16)(units, V(add_epi16)(whole, hundredth(V(add_epi16)(rest, WORDS(99)))));
    need.pages = V(mulhi_epu16)(V(add_epi16)(units, WORDS(tables->page_units - 1)),
                                WORDS(tables->page_reciprocal));
    return need;
}

/* Each row of the table holds its difference from the row before. */
INLINE vector carveout_pages(const occplan_lane_tables *tables, vector pages)
{
    vector index = V(min_epu8)(pages, BYTES(LANE_MOST_PAGES));
    vector result = V(shuffle_epi8)(table_row(tables->carveout_steps), index);
    for (size_t row = 16; row < sizeof tables->carveout_steps; row += 16) {
        index = V(sub_epi8)(index, BYTES(16));
        result = BITS(xor)(result, V(shuffle_epi8)(table_row(tables->carveout_steps + row), index));
    }
    return result;
}

INLINE vector blocks_in(const occplan_lane_tables *tables, vector pages, vector block)
{
    return divide_words(V(mullo_epi16)(pages, WORDS(tables->page_units)), V(max_epu16)(block, WORDS(1)));
}

INLINE vector smem_limit(const occplan_lane_tables *tables, const uint32_t *smem,
                         const int32_t *carveout, bool hinted, bool measured)
{
    vector hint = V(packs_epi16)(load_words(carveout, 0), load_words(carveout, 1));
    vector percent = V(min_epu8)(hint, BYTES(100)); /* no hint asks for everything */
    smem_need low = need_of(tables, smem, 0, V(unpacklo_epi8)(percent, ZERO), hinted, measured);
    smem_need high = need_of(tables, smem, 1, V(unpackhi_epi8)(percent, ZERO), hinted, measured);
    vector pages = hinted ? carveout_pages(tables, V(packus_epi16)(low.pages, high.pages))
                          : BYTES(tables->sm_pages);
    vector blocks = V(packus_epi16)(blocks_in(tables, V(unpacklo_epi8)(pages, ZERO), low.block),
                                    blocks_in(tables, V(unpackhi_epi8)(pages, ZERO), high.block));
    if (!measured) /* a measured chip has a reserve, so that no block is free */
        blocks = BITS(or)(blocks, bytes_where_equal(V(packs_epi16)(low.block, high.block), ZERO,
                                                    BYTES(PLENTY)));
    vector faults = BITS(or)(V(packs_epi16)(low.excess, high.excess),
                             V(subs_epu8)(V(add_epi8)(hint, BYTES(1)), BYTES(101)));
    return bytes_where_equal(faults, ZERO, blocks);
}

INLINE vector limiter(vector limit, vector blocks, occplan_resource resource)
{
    return bytes_where_equal(limit, blocks, BYTES(RESOURCE_BIT(resource)));
}

INLINE size_t fit_lanes(const occplan_gpu *gpu, const occplan_batch *given, bool hinted, bool measured)
{
    /* Copies, which the stores cannot alias. */
    const occplan_lane_tables tables = gpu->lanes;
    const occplan_batch batch = *given;
    size_t at = 0;
    for (; at + LAUNCHES <= batch.count; at += LAUNCHES) {
        vector by_smem = smem_limit(&tables, batch.smem + at, batch.carveout + at, hinted, measured);
        vector warps = warp_index(batch.threads + at);
        vector by_warps = look_up(tables.blocks_by_warps, warps);
        vector by_regs = register_limit(&tables, batch.regs + at, warps);
        vector by_barriers = barrier_limit(&tables, batch.barriers + at);
        vector by_slots = BYTES(tables.most_blocks);
        vector blocks = V(min_epu8)(V(min_epu8)(by_warps, by_regs), V(min_epu8)(by_barriers, by_slots));
        blocks = V(min_epu8)(blocks, by_smem);
        vector limiters = BITS(or)(limiter(by_warps, blocks, OCCPLAN_WARPS),
                                   limiter(by_regs, blocks, OCCPLAN_REGISTERS));
        limiters = BITS(or)(limiters, limiter(by_slots, blocks, OCCPLAN_BLOCKS));
        limiters = BITS(or)(limiters, limiter(by_barriers, blocks, OCCPLAN_BARRIERS));
        limiters = BITS(or)(limiters, limiter(by_smem, blocks, OCCPLAN_SHARED_MEMORY));
        store_bytes_as_ints(batch.blocks_per_sm + at, blocks);
        store_bytes_as_ints(batch.limiters + at, limiters);
    }
    return at;
}

TARGET size_t FIT_PATH(const occplan_gpu *gpu, const occplan_batch *batch)
{
    switch (gpu->arch.carveout_rule) {
    case OCCPLAN_CARVEOUT_MEASURED:
        return fit_lanes(gpu, batch, true, true);
    case OCCPLAN_CARVEOUT_API:
        return fit_lanes(gpu, batch, true, false);
    default:
        return fit_lanes(gpu, batch, false, false);
    }
}
