#ifndef OCCPLAN_MODEL_CORUN_H
#define OCCPLAN_MODEL_CORUN_H

#include "model/residency.h"

#include <occplan/corun.h>

/* Both launches have been through occplan_read_sized_launch. The findings are left NULL. */
occplan_corun occplan_corun_of(const occplan_gpu_info *gpu, const occplan_launch *first,
                               const occplan_launch *second);

#endif
