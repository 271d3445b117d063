#ifndef OCCPLAN_MODEL_FIT_H
#define OCCPLAN_MODEL_FIT_H

#include "model/residency.h"

#include <occplan/fit.h>

/* A path answers as many leading launches as suit it and returns their number. Every array is
 * there. */
size_t occplan_fit_portable(const occplan_gpu *gpu, const occplan_batch *batch);
size_t occplan_fit_avx2(const occplan_gpu *gpu, const occplan_batch *batch);
size_t occplan_fit_avx512(const occplan_gpu *gpu, const occplan_batch *batch);

#endif
