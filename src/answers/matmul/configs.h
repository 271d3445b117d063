/* The configs to rank. `flags` has what the flags set for all of them. */
#ifndef OCCPLAN_ANSWERS_MATMUL_CONFIGS_H
#define OCCPLAN_ANSWERS_MATMUL_CONFIGS_H

#include "answers/question.h"

occplan_status read_configs(question *q, const char *path, const occplan_matmul_config *flags,
                            GArray *configs);
void usual_configs(const question *q, const occplan_matmul *matmul,
                   const occplan_matmul_config *flags, GArray *configs);

#endif
