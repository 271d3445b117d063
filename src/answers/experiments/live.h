/* Launching on this machine's GPU. It is apart from the other questions, which link no CUDA. */
#ifndef OCCPLAN_ANSWERS_EXPERIMENTS_LIVE_H
#define OCCPLAN_ANSWERS_EXPERIMENTS_LIVE_H

#include "answers/question.h"

/* It must be the GPU that the flags name, if they do. The caller closes it. */
occplan_status open_device(question *q, occplan_device **device);

occplan_status probe_launch(question *q, const occplan_launch *launch, const occplan_trace **trace);

#endif
