/* Table look-ups from shuffles, which reach 16 bytes and give 0 where the top bit is set. */
#ifndef OCCPLAN_MODEL_LANES_X86_H
#define OCCPLAN_MODEL_LANES_X86_H

#include "model/lanes.h"

/* 0 for an index past the table. */
INLINE vector look_up_32(const uint8_t *table, vector index)
{
    vector low = V(adds_epu8)(index, BYTES(0x70));
    vector high = V(adds_epu8)(V(sub_epi8)(index, BYTES(16)), BYTES(0x70));
    return BITS(or)(V(shuffle_epi8)(table_row(table), low),
                    V(shuffle_epi8)(table_row(table + 16), high));
}

/* The index must be within the table. Each row that it reaches replaces the one before. */
INLINE vector look_up_64(const uint8_t *table, vector index)
{
    vector result = V(shuffle_epi8)(table_row(table), index);
    for (size_t row = 16; row < 64; row += 16) {
        vector change = BITS(xor)(table_row(table + row), table_row(table + row - 16));
        index = V(sub_epi8)(index, BYTES(16));
        result = BITS(xor)(result, V(shuffle_epi8)(change, index));
    }
    return result;
}

#endif
