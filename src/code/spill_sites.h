/* The source lines at which a kernel spills. */
#ifndef OCCPLAN_CODE_SPILL_SITES_H
#define OCCPLAN_CODE_SPILL_SITES_H

#include "readers/kernels.h"

typedef struct {
    char *file;
    uint32_t line, loop_depth;
    int64_t bytes;
} spill_site;

/* Arrays of spill_site, the deepest in loops first. */
typedef struct {
    GArray *stores, *loads;
} spill_sites;

/* `kernel` is the only one of the cubin, and was read with its code. Both are NULL if the cubin
 * does not say. */
spill_sites find_spill_sites(GBytes *cubin, const occplan_kernel *kernel);
void spill_sites_clear(spill_sites *sites);

#endif
