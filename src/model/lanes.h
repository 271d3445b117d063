/* What the vector paths are written in. Each instruction set first defines `vector`, TARGET,
 * table_row(), and V() and BITS() for operations that go by their Intel names. */
#ifndef OCCPLAN_MODEL_LANES_H
#define OCCPLAN_MODEL_LANES_H

#define INLINE TARGET static inline __attribute__((always_inline))
#define BYTES(value) V(set1_epi8)((char)(value))
#define WORDS(value) V(set1_epi16)((short)(value))
#define INTS(value) V(set1_epi32)((int)(value))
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

/* The same again: anything over 127 stays over it. */
INLINE vector load_bytes(const void *array)
{
    return V(packs_epi16)(load_words(array, 0), load_words(array, 1));
}

INLINE void store_bytes_as_ints(uint32_t *array, vector bytes)
{
    /* Byte by byte, these are indices. One with its top bit set gives 0. */
    static const uint32_t places[4][4] = {{0x80808000, 0x80808001, 0x80808002, 0x80808003},
                                          {0x80808004, 0x80808005, 0x80808006, 0x80808007},
                                          {0x80808008, 0x80808009, 0x8080800a, 0x8080800b},
                                          {0x8080800c, 0x8080800d, 0x8080800e, 0x8080800f}};
    for (size_t i = 0; i < 4; i++) {
        vector ints = V(shuffle_epi8)(bytes, table_row((const uint8_t *)places[i]));
        BITS(storeu)((vector *)array + i, ints);
    }
}

/* Exact while both are far below 2^24. */
INLINE vector divide_ints(vector dividend, vector divisor)
{
    return V(cvttps_epi32)(V(div_ps)(V(cvtepi32_ps)(dividend), V(cvtepi32_ps)(divisor)));
}

INLINE vector divide_words(vector dividend, vector divisor)
{
    return V(packs_epi32)(
        divide_ints(V(unpacklo_epi16)(dividend, ZERO), V(unpacklo_epi16)(divisor, ZERO)),
        divide_ints(V(unpackhi_epi16)(dividend, ZERO), V(unpackhi_epi16)(divisor, ZERO)));
}

#endif
