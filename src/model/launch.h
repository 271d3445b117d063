#ifndef OCCPLAN_MODEL_LAUNCH_H
#define OCCPLAN_MODEL_LAUNCH_H

#include "support/error.h"

#include <occplan/launch.h>

/* The caller's launch as this version's struct: checked, and with each given dimension at least 1.
 */
occplan_status occplan_read_launch(const occplan_launch *given, occplan_launch *launch,
                                   occplan_error *error);

/* The same for calls that cannot search for a block size. */
occplan_status occplan_read_sized_launch(const occplan_launch *given, occplan_launch *launch,
                                         occplan_error *error);

/* Counts stop here, far above anything that fits, so that sums and products cannot wrap. */
#define OCCPLAN_HUGE (UINT64_C(1) << 55)

static inline uint64_t capped_product(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return __builtin_mul_overflow(a, b, &product) ? OCCPLAN_HUGE : MIN(product, OCCPLAN_HUGE);
}

static inline uint64_t dim_count(occplan_dim3 dim)
{
    return capped_product((uint64_t)dim.x * dim.y, dim.z);
}

static inline uint64_t dynamic_smem(const occplan_launch *launch)
{
    return MIN(launch->smem, OCCPLAN_HUGE) +
           capped_product(launch->smem_per_thread, dim_count(launch->threads));
}

/* Static and dynamic bytes, without the reserve. */
static inline uint64_t own_smem(const occplan_launch *launch)
{
    return MIN(launch->static_smem, OCCPLAN_HUGE) + dynamic_smem(launch);
}

static inline occplan_dim3 line_of(uint64_t count)
{
    return (occplan_dim3){(uint32_t)count, 1, 1};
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
