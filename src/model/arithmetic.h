/* What the model would take from a C library, if it could count on one. */
#ifndef OCCPLAN_MODEL_ARITHMETIC_H
#define OCCPLAN_MODEL_ARITHMETIC_H

#include <stdint.h>

/* GLib replaces these with its own, which mean the same. */
#ifndef MIN
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define CLAMP(value, least, most) ((value) > (most) ? (most) : MAX(value, least))
#endif

/* For sorting: -1, 0 or 1. */
#define THREE_WAY(a, b) (((a) > (b)) - ((a) < (b)))

/* Counts stop here, far above anything that fits, so that sums and products cannot wrap. */
#define OCCPLAN_HUGE (UINT64_C(1) << 55)

static inline uint64_t capped_product(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? OCCPLAN_HUGE : MIN(product, OCCPLAN_HUGE);
}

static inline uint64_t divide_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit;
}

static inline uint64_t round_up(uint64_t value, uint64_t unit)
{
    return divide_up(value, unit) * unit;
}

#endif
