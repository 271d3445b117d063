/* Table look-ups from shuffles, which reach 16 bytes and give 0 where the top bit is set. */
#ifndef OCCPLAN_MODEL_LANES_X86_H
#define OCCPLAN_MODEL_LANES_X86_H

#include "model/lanes.h"

/* 0 for an index past the table. One in the first row reaches both, and the second cancels. */
INLINE vector look_up_32(const uint8_t *table, vector index)
{
    vector second = table_row(table + 16);
    vector both = BITS(xor)(table_row(table), second);
    return BITS(xor)(V(shuffle_epi8)(second, V(adds_epu8)(index, BYTES(128 - 32))),
                     V(shuffle_epi8)(both, V(adds_epu8)(index, BYTES(128 - 16))));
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
