#ifndef OCCPLAN_ADVICE_FAILURE_H
#define OCCPLAN_ADVICE_FAILURE_H

#include <occplan/failure.h>

/* occplan_diagnose_failure, for structs of today's size. Free the findings. */
occplan_findings *occplan_failure_causes(const occplan_gpu *gpu, const occplan_launch *launch,
                                         const occplan_failure *failure);

#endif
