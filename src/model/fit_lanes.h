/* The vector form of fit.c, included once for each instruction set.
 *
 * Four vectors of 32-bit inputs are packed into one of bytes, where a table look-up is a shuffle.
 * Packing saturates, so a value out of range stays out of range. It also reorders the launches;
 * unpacking the results puts them back. */

#define INLINE TARGET static inline __attribute__((always_inline))
#define BYTES(value) V(set1_epi8)((char)(value))
#define WORDS(value) V(set1_epi16)((short)(value))
#define ZERO BITS(setzero)()

enum {
    LAUNCHES = sizeof(vector)
};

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

/* What one step leaves for the next. As a single loop, the work would be one chain too long for
 * the processor to overlap with the next turn's, and would have more constants than registers. */
typedef struct {
    vector own[2]; /* shared memory in allocation units, as words */
    vector percent;
    vector faults;    /* not 0 for a block that is too large, or a hint out of range */
    vector needed[2]; /* pages that the carve-out must hold, as words */
    vector by_smem, by_warps, by_regs;
} progress;

INLINE vector smem_units(const occplan_lane_tables *tables, vector bytes)
{
    vector capped = V(min_epu32)(bytes, V(set1_epi32)(1 << 20));
    return V(srlv_epi32)(V(add_epi32)(capped, V(set1_epi32)((1 << tables->unit_bits) - 1)),
                         V(set1_epi32)(tables->unit_bits));
}

INLINE void read_smem(const occplan_lane_tables *tables, const uint32_t *smem,
                      const int32_t *carveout, progress *p)
{
    vector low =
        V(packs_epi32)(smem_units(tables, load(smem, 0)), smem_units(tables, load(smem, 1)));
    vector high =
        V(packs_epi32)(smem_units(tables, load(smem, 2)), smem_units(tables, load(smem, 3)));
    vector hint = V(packs_epi16)(load_words(carveout, 0), load_words(carveout, 1));
    vector most = WORDS(tables->most_own_units);
    p->own[0] = low;
    p->own[1] = high;
    p->percent = V(min_epu8)(hint, BYTES(100)); /* no hint asks for everything */
    p->faults = BITS(or)(V(packs_epi16)(V(subs_epu16)(low, most), V(subs_epu16)(high, most)),
                         V(subs_epu8)(V(add_epi8)(hint, BYTES(1)), BYTES(101)));
}

INLINE vector needed_pages(const occplan_lane_tables *tables, vector own, vector percent,
                           bool measured)
{
    /* percent * units / 100 in two parts, each of which fits a word */
    vector whole = V(mullo_epi16)(percent, WORDS(tables->sm_hundreds));
    vector rest = V(mullo_epi16)(percent, WORDS(tables->sm_rest));
    vector units = V(add_epi16)(own, WORDS(tables->reserved_units));
    if (measured) {
        vector count =
            divide_words(V(add_epi16)(whole, hundredth(rest)), V(max_epu16)(own, WORDS(1)));
        count =
            words_where_equal(own, ZERO, WORDS(tables->most_blocks), V(max_epu16)(count, WORDS(1)));
        units = V(mullo_epi16)(units, count);
    }
    units = V(max_epu16)(units, V(add_epi16)(whole, hundredth(V(add_epi16)(rest, WORDS(99)))));
    return V(mulhi_epu16)(V(add_epi16)(units, WORDS(tables->page_units - 1)),
                          WORDS(tables->page_reciprocal));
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

INLINE vector smem_limit(const occplan_lane_tables *tables, const progress *p, bool hinted)
{
    vector pages = hinted ? carveout_pages(tables, V(packus_epi16)(p->needed[0], p->needed[1]))
                          : BYTES(tables->sm_pages);
    vector low = V(mullo_epi16)(V(unpacklo_epi8)(pages, ZERO), WORDS(tables->page_units));
    vector high = V(mullo_epi16)(V(unpackhi_epi8)(pages, ZERO), WORDS(tables->page_units));
    vector reserve = WORDS(tables->reserved_units);
    vector blocks = V(packus_epi16)(
        divide_words(low, V(max_epu16)(V(add_epi16)(p->own[0], reserve), WORDS(1))),
        divide_words(high, V(max_epu16)(V(add_epi16)(p->own[1], reserve), WORDS(1))));
    if (!tables->reserved_units) /* then a block may take nothing */
        blocks = BITS(or)(
            blocks, bytes_where_equal(V(packs_epi16)(p->own[0], p->own[1]), ZERO, BYTES(PLENTY)));
    return bytes_where_equal(p->faults, ZERO, blocks);
}

INLINE vector limiter(vector limit, vector blocks, occplan_resource resource)
{
    return bytes_where_equal(limit, blocks, BYTES(RESOURCE_BIT(resource)));
}

INLINE void write_results(const occplan_lane_tables *tables, const progress *p,
                          const occplan_batch *batch, size_t at)
{
    vector by_barriers = barrier_limit(tables, batch->barriers + at);
    vector by_slots = BYTES(tables->most_blocks);
    vector blocks =
        V(min_epu8)(V(min_epu8)(p->by_warps, p->by_regs), V(min_epu8)(p->by_smem, by_slots));
    blocks = V(min_epu8)(blocks, by_barriers);
    vector limiters = BITS(or)(limiter(p->by_warps, blocks, OCCPLAN_WARPS),
                               limiter(p->by_regs, blocks, OCCPLAN_REGISTERS));
    limiters = BITS(or)(limiters, limiter(by_slots, blocks, OCCPLAN_BLOCKS));
    limiters = BITS(or)(limiters, limiter(by_barriers, blocks, OCCPLAN_BARRIERS));
    limiters = BITS(or)(limiters, limiter(p->by_smem, blocks, OCCPLAN_SHARED_MEMORY));
    store_bytes_as_ints(batch->blocks_per_sm + at, blocks);
    store_bytes_as_ints(batch->limiters + at, limiters);
}

TARGET size_t FIT_PATH(const occplan_gpu *gpu, const occplan_batch *given)
{
    /* Copies, which the stores cannot alias. */
    const occplan_lane_tables tables = gpu->lanes;
    const occplan_batch batch = *given;
    bool measured = gpu->arch.carveout_rule == OCCPLAN_CARVEOUT_MEASURED;
    progress steps[FIT_CHUNK / LAUNCHES];
    size_t count = MIN(batch.count, FIT_CHUNK) / LAUNCHES;
    const vector everything = BYTES(100);
    vector least = everything;
    for (size_t i = 0; i < count; i++) {
        read_smem(&tables, batch.smem + i * LAUNCHES, batch.carveout + i * LAUNCHES, &steps[i]);
        least = V(min_epu8)(least, steps[i].percent);
    }
    bool hinted =
        gpu->arch.carveout_rule != OCCPLAN_CARVEOUT_IGNORED && !are_equal(least, everything);
    for (progress *p = steps; hinted && p < steps + count; p++) {
        p->needed[0] =
            needed_pages(&tables, p->own[0], V(unpacklo_epi8)(p->percent, ZERO), measured);
        p->needed[1] =
            needed_pages(&tables, p->own[1], V(unpackhi_epi8)(p->percent, ZERO), measured);
    }
    for (progress *p = steps; p < steps + count; p++)
        p->by_smem = smem_limit(&tables, p, hinted);
    for (size_t i = 0; i < count; i++) {
        vector warps = warp_index(batch.threads + i * LAUNCHES);
        steps[i].by_warps = look_up(tables.blocks_by_warps, warps);
        steps[i].by_regs = register_limit(&tables, batch.regs + i * LAUNCHES, warps);
    }
    for (size_t i = 0; i < count; i++)
        write_results(&tables, &steps[i], &batch, i * LAUNCHES);
    return count * LAUNCHES;
}
