#ifndef OCCPLAN_MATMUL_NEAREST_H
#define OCCPLAN_MATMUL_NEAREST_H

#include "matmul/matmul.h"

/* A few occplan_matmul_config that can launch, the nearest first. `config` has its defaults. */
GArray *occplan_nearest_configs(const matmul_problem *problem, const occplan_matmul_config *config);

#endif
