#ifndef OCCPLAN_MODEL_LAUNCH_H
#define OCCPLAN_MODEL_LAUNCH_H

#include "model/arithmetic.h"

#include <occplan/launch.h>

static inline occplan_dim3 filled_dim(occplan_dim3 dim)
{
    return dim.x ? (occplan_dim3){dim.x, MAX(dim.y, 1), MAX(dim.z, 1)} : (occplan_dim3){0, 0, 0};
}

/* As the model takes it: each dimension that is given has a y and a z of at least 1. */
static inline occplan_launch filled_launch(occplan_launch launch)
{
    launch.threads = filled_dim(launch.threads);
    launch.grid = filled_dim(launch.grid);
    launch.cluster = filled_dim(launch.cluster);
    return launch;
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

static inline bool same_dims(occplan_dim3 a, occplan_dim3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static inline occplan_dim3 line_of(uint64_t count)
{
    return (occplan_dim3){(uint32_t)count, 1, 1};
}

#endif
