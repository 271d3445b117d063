/* The vector paths' limit by shared memory: a short way without carve-out hints, and a long one. */

/* The divisor is the allocation less one byte. That changes no quotient below the allocation unit,
 * and for a block that takes nothing it gives a negative one, which packs into "plenty". */
INLINE vector blocks_in_whole_sm(const occplan_lane_tables *tables, vector smem)
{
    vector capped = V(min_epu32)(smem, INTS(LANE_MOST_SMEM));
    vector last_byte = BITS(or)(V(add_epi32)(capped, INTS(tables->reserved_bytes - 1)),
                                INTS((1 << tables->unit_bits) - 1));
    return divide_ints(INTS(tables->sm_pages * LANE_PAGE_BYTES), last_byte);
}

/* In allocation units, as words. */
INLINE vector own_units(const occplan_lane_tables *tables, const uint32_t *smem, size_t half)
{
    vector units[2];
    for (size_t i = 0; i < 2; i++) {
        vector capped = V(min_epu32)(load(smem, 2 * half + i), INTS(LANE_MOST_SMEM));
        units[i] = V(srlv_epi32)(V(add_epi32)(capped, INTS((1 << tables->unit_bits) - 1)),
                                 INTS(tables->unit_bits));
    }
    return V(packs_epi32)(units[0], units[1]);
}

/* Not 0 for a block that asks for more than one may have. */
INLINE vector oversize(const occplan_lane_tables *tables, vector low, vector high)
{
    vector most = WORDS(tables->most_own_units);
    return V(packs_epi16)(V(subs_epu16)(low, most), V(subs_epu16)(high, most));
}

INLINE vector unhinted_smem_limit(const occplan_lane_tables *tables, const uint32_t *smem)
{
    vector blocks = V(packs_epi16)(V(packs_epi32)(blocks_in_whole_sm(tables, load(smem, 0)),
                                                  blocks_in_whole_sm(tables, load(smem, 1))),
                                   V(packs_epi32)(blocks_in_whole_sm(tables, load(smem, 2)),
                                                  blocks_in_whole_sm(tables, load(smem, 3))));
    if (tables->block_may_fill_sm)
        return blocks;
    return bytes_where_equal(
        oversize(tables, own_units(tables, smem, 0), own_units(tables, smem, 1)), ZERO, blocks);
}

INLINE bool has_hints(const int32_t *carveout, size_t vectors)
{
    const vector none = INTS(OCCPLAN_NO_CARVEOUT);
    for (size_t i = 0; i < vectors; i++)
        if (!are_equal(load_bytes(carveout + i * LAUNCHES), none))
            return true;
    return false;
}

/* Exact up to 43698. */
INLINE vector hundredth(vector words)
{
    return V(srli_epi16)(V(mulhi_epu16)(words, WORDS(5243)), 3);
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

INLINE vector blocks_in_pages(const occplan_lane_tables *tables, vector pages, const vector own[2])
{
    vector low = V(mullo_epi16)(V(unpacklo_epi8)(pages, ZERO), WORDS(tables->page_units));
    vector high = V(mullo_epi16)(V(unpackhi_epi8)(pages, ZERO), WORDS(tables->page_units));
    vector reserve = WORDS(tables->reserved_units);
    vector blocks =
        V(packus_epi16)(divide_words(low, V(max_epu16)(V(add_epi16)(own[0], reserve), WORDS(1))),
                        divide_words(high, V(max_epu16)(V(add_epi16)(own[1], reserve), WORDS(1))));
    if (tables->reserved_units) /* otherwise a block may take nothing */
        return blocks;
    return BITS(or)(blocks, bytes_where_equal(V(packs_epi16)(own[0], own[1]), ZERO, BYTES(PLENTY)));
}

/* In three passes. As one, it would be a chain too long for the processor to overlap with the next
 * turn's, and would have more constants than there are registers. */
INLINE void hinted_smem_limits(const occplan_lane_tables *tables, const occplan_batch *batch,
                               uint32_t rule, size_t vectors, vector *limits)
{
    static const uint32_t no_smem[LAUNCHES];
    struct {
        vector own[2], percent, pages;
        vector faults; /* not 0 for a block that is too large, or a hint out of range */
    } steps[FIT_CHUNK / LAUNCHES], *step;
    for (size_t i = 0; i < vectors; i++) {
        const uint32_t *smem = batch->smem ? batch->smem + i * LAUNCHES : no_smem;
        vector hint = load_bytes(batch->carveout + i * LAUNCHES);
        step = &steps[i];
        step->own[0] = own_units(tables, smem, 0);
        step->own[1] = own_units(tables, smem, 1);
        step->percent = V(min_epu8)(hint, BYTES(100)); /* no hint asks for everything */
        step->faults = BITS(or)(oversize(tables, step->own[0], step->own[1]),
                                V(subs_epu8)(V(add_epi8)(hint, BYTES(1)), BYTES(101)));
    }
    bool measured = rule == OCCPLAN_CARVEOUT_MEASURED;
    for (step = steps; step < steps + vectors; step++)
        step->pages =
            rule == OCCPLAN_CARVEOUT_IGNORED
                ? BYTES(tables->sm_pages)
                : V(packus_epi16)(needed_pages(tables, step->own[0],
                                               V(unpacklo_epi8)(step->percent, ZERO), measured),
                                  needed_pages(tables, step->own[1],
                                               V(unpackhi_epi8)(step->percent, ZERO), measured));
    for (size_t i = 0; i < vectors; i++) {
        vector pages =
            look_up_64(tables->carveout_pages, V(min_epu8)(steps[i].pages, BYTES(LANE_MOST_PAGES)));
        limits[i] =
            bytes_where_equal(steps[i].faults, ZERO, blocks_in_pages(tables, pages, steps[i].own));
    }
}
