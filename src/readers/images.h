/* Which builds of a list a GPU would run. */
#ifndef OCCPLAN_READERS_IMAGES_H
#define OCCPLAN_READERS_IMAGES_H

#include "readers/kernels.h"

/* The kernels that occplan_kernels_keep_runnable would keep, and its result. */
bool occplan_list_runnable(const GPtrArray *kernels, const occplan_arch *arch, GPtrArray *runnable);

#endif
