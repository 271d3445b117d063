#include "model/fit.h"

#ifdef __x86_64__
#include <immintrin.h>

#define FIT_PATH occplan_fit_avx2
#define TARGET __attribute__((target("avx2")))
#define V(operation) _mm256_##operation
#define BITS(operation) _mm256_##operation##_si256
typedef __m256i vector;

TARGET static inline vector table_row(const uint8_t *row)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128((const __m128i *)row));
}

/* `value` in the lanes where a equals b, and 0 in the others. */
TARGET static inline vector bytes_where_equal(vector a, vector b, vector value)
{
    return _mm256_and_si256(_mm256_cmpeq_epi8(a, b), value);
}

TARGET static inline vector words_where_equal(vector a, vector b, vector value, vector otherwise)
{
    return _mm256_blendv_epi8(otherwise, value, _mm256_cmpeq_epi16(a, b));
}

TARGET static inline bool are_equal(vector a, vector b)
{
    return _mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)) == -1;
}

#include "model/lanes_x86.h"

#include "model/fit_lanes.h"
#endif
