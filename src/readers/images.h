/* Which code a GPU loads, by the rules of the CUDA Programming Guide. */
#ifndef OCCPLAN_READERS_IMAGES_H
#define OCCPLAN_READERS_IMAGES_H

#include "readers/kernels.h"

/* 0 when this machine code cannot load. Of those that can, the driver takes the highest. */
int occplan_code_fitness(const occplan_kernel *kernel, const occplan_arch *arch);

/* False where code of another version would meet a Tegra chip, or a Tegra's code another chip. */
bool occplan_code_is_promised(const occplan_kernel *kernel, const occplan_arch *arch);

/* As occplan_code_fitness, for PTX of this kernel's target. */
int occplan_ptx_fitness(const occplan_kernel *kernel, const occplan_arch *arch);

/* The kernels that occplan_kernels_keep_runnable would keep, and its result. */
bool occplan_list_runnable(const GPtrArray *kernels, const occplan_arch *arch, GPtrArray *runnable);

#endif
