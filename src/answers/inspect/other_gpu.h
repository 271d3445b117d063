/* A warning for a file that was recorded on another GPU than the one which was named. */
#ifndef OCCPLAN_ANSWERS_INSPECT_OTHER_GPU_H
#define OCCPLAN_ANSWERS_INSPECT_OTHER_GPU_H

#include "answers/kernels/survey.h"

/* Each returns whether it warned. `named` may be NULL. */
bool occplan_warn_of_other_gpu(survey *s, const char *path, const occplan_gpu *recorded,
                               const occplan_gpu *named);
bool occplan_check_recorded_gpu(survey *s, const occplan_catalog *catalog, const char *path,
                                const occplan_kernel *kernel, const occplan_gpu *named);

#endif
