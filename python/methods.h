/* The functions of occplan._core. _core.pyi has their arguments. */
#ifndef OCCPLAN_PYTHON_METHODS_H
#define OCCPLAN_PYTHON_METHODS_H

#include "convert.h"

/* gpu.c */
METHOD(catalog);
METHOD(gpu);
METHOD(gpu_at);
METHOD(describe);
METHOD(gpu_state);
METHOD(gpu_from_state);

/* answers.c */
METHOD(residency);
METHOD(barriers);
METHOD(keywords);
METHOD(plan);
METHOD(matmul);
METHOD(rank);
METHOD(probe);
METHOD(corun);

/* batch.c */
METHOD(batch);

/* search.c */
METHOD(search);
METHOD(search_ask);
METHOD(search_tell);
METHOD(search_estimates);

#endif
