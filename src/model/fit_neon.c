#include "model/fit.h"

#ifdef __AARCH64EL__
#include <arm_neon.h>

#define FIT_PATH occplan_fit_neon
#define TARGET
#define V(operation) neon_##operation
#define BITS(operation) neon_##operation
typedef uint8x16_t vector;

#define LANEWISE(name, type, operation)                                                            \
    static inline vector V(name)(vector a, vector b)                                               \
    {                                                                                              \
        return (vector)operation((type)a, (type)b);                                                \
    }
LANEWISE(or, uint8x16_t, vorrq_u8)
LANEWISE(add_epi8, uint8x16_t, vaddq_u8)
LANEWISE(subs_epu8, uint8x16_t, vqsubq_u8)
LANEWISE(min_epu8, uint8x16_t, vminq_u8)
LANEWISE(unpacklo_epi8, uint8x16_t, vzip1q_u8)
LANEWISE(unpackhi_epi8, uint8x16_t, vzip2q_u8)
LANEWISE(shuffle_epi8, uint8x16_t, vqtbl1q_u8)
LANEWISE(add_epi16, uint16x8_t, vaddq_u16)
LANEWISE(sub_epi16, uint16x8_t, vsubq_u16)
LANEWISE(adds_epu16, uint16x8_t, vqaddq_u16)
LANEWISE(subs_epu16, uint16x8_t, vqsubq_u16)
LANEWISE(max_epu16, uint16x8_t, vmaxq_u16)
LANEWISE(mullo_epi16, uint16x8_t, vmulq_u16)
LANEWISE(unpacklo_epi16, uint16x8_t, vzip1q_u16)
LANEWISE(unpackhi_epi16, uint16x8_t, vzip2q_u16)
LANEWISE(add_epi32, uint32x4_t, vaddq_u32)
LANEWISE(min_epu32, uint32x4_t, vminq_u32)

#define PACKING(name, type, narrow_low, narrow_high)                                               \
    static inline vector V(name)(vector a, vector b)                                               \
    {                                                                                              \
        return (vector)narrow_high(narrow_low((type)a), (type)b);                                  \
    }
PACKING(packs_epi32, int32x4_t, vqmovn_s32, vqmovn_high_s32)
PACKING(packs_epi16, int16x8_t, vqmovn_s16, vqmovn_high_s16)
PACKING(packus_epi16, int16x8_t, vqmovun_s16, vqmovun_high_s16)

#define neon_setzero() vdupq_n_u8(0)
#define neon_set1_epi8(value) vdupq_n_u8((uint8_t)(value))
#define neon_set1_epi16(value) (vector) vdupq_n_s16(value)
#define neon_set1_epi32(value) (vector) vdupq_n_s32(value)
#define neon_loadu(address) vld1q_u8((const uint8_t *)(address))
#define neon_storeu(address, value) vst1q_u8((uint8_t *)(address), value)
#define neon_srli_epi16(words, bits) (vector) vshrq_n_u16((uint16x8_t)(words), bits)
#define neon_srlv_epi32(ints, bits)                                                                \
    (vector) vshlq_u32((uint32x4_t)(ints), vnegq_s32((int32x4_t)(bits)))
#define neon_cvtepi32_ps(ints) vcvtq_f32_s32((int32x4_t)(ints))
#define neon_cvttps_epi32(floats) (vector) vcvtq_s32_f32(floats)
#define neon_div_ps vdivq_f32

static inline vector neon_mulhi_epu16(vector a, vector b)
{
    uint32x4_t low = vmull_u16(vget_low_u16((uint16x8_t)a), vget_low_u16((uint16x8_t)b));
    uint32x4_t high = vmull_high_u16((uint16x8_t)a, (uint16x8_t)b);
    return (vector)vuzp2q_u16((uint16x8_t)low, (uint16x8_t)high);
}

static inline vector table_row(const uint8_t *row)
{
    return vld1q_u8(row);
}

static inline vector bytes_where_equal(vector a, vector b, vector value)
{
    return vandq_u8(vceqq_u8(a, b), value);
}

static inline vector words_where_equal(vector a, vector b, vector value, vector otherwise)
{
    return vbslq_u8((vector)vceqq_u16((uint16x8_t)a, (uint16x8_t)b), value, otherwise);
}

static inline bool are_equal(vector a, vector b)
{
    return vminvq_u8(vceqq_u8(a, b)) != 0;
}

static inline vector look_up_32(const uint8_t *table, vector index)
{
    return vqtbl2q_u8(vld1q_u8_x2(table), index);
}

static inline vector look_up_64(const uint8_t *table, vector index)
{
    return vqtbl4q_u8(vld1q_u8_x4(table), index);
}

#include "model/lanes.h"

#include "model/fit_lanes.h"
#endif
