/* Which other launches a kernel's PTX shows to do the same work. */
#ifndef OCCPLAN_CODE_FREEDOM_H
#define OCCPLAN_CODE_FREEDOM_H

#include "readers/kernels.h"

/* All false is always right. Each array is by axis. */
typedef struct {
    bool any_block[3];    /* its threads work alone, and know only their place in the whole grid */
    bool guarded[3];      /* one that is past the end leaves before it writes */
    bool sees_total[3];   /* it reads the size of the grid */
    bool any_grid;        /* along x, its blocks stride over the work */
    bool may_wait;        /* for other blocks, which must then all be running */
    bool adds_reals;      /* atomically, so that the order of its threads shows in the rounding */
    uint32_t float_bytes; /* of the one kind of real numbers that it stores; or 0 */
} launch_freedom;

launch_freedom freedom_of(const ptx_source *source);

#endif
