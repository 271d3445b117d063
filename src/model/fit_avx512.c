#include "model/fit.h"

#ifdef __x86_64__
#include <immintrin.h>

#define FIT_PATH occplan_fit_avx512
#define TARGET __attribute__((target("avx512f,avx512bw")))
#define V(operation) _mm512_##operation
#define BITS(operation) _mm512_##operation##_si512
typedef __m512i vector;

TARGET static inline vector table_row(const uint8_t *row)
{
    return _mm512_broadcast_i32x4(_mm_loadu_si128((const __m128i *)row));
}

TARGET static inline vector bytes_where_equal(vector a, vector b, vector value)
{
    return _mm512_maskz_mov_epi8(_mm512_cmpeq_epi8_mask(a, b), value);
}

TARGET static inline vector words_where_equal(vector a, vector b, vector value, vector otherwise)
{
    return _mm512_mask_mov_epi16(otherwise, _mm512_cmpeq_epi16_mask(a, b), value);
}

TARGET static inline bool are_equal(vector a, vector b)
{
    return _mm512_cmpneq_epi8_mask(a, b) == 0;
}

#include "model/lanes_x86.h"

#include "model/fit_lanes.h"
#endif
