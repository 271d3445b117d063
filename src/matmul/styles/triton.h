#ifndef OCCPLAN_MATMUL_STYLES_TRITON_H
#define OCCPLAN_MATMUL_STYLES_TRITON_H

#include "matmul/matmul.h"

/* Shared and tensor memory, once the kernel's unit, warps and routes are chosen. */
void occplan_size_triton_memory(const matmul_problem *problem, matmul_kernel *kernel);

#endif
