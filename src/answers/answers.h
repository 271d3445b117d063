/* The questions. Each gives one finished result, whose type stands beside it. */
#ifndef OCCPLAN_ANSWERS_ANSWERS_H
#define OCCPLAN_ANSWERS_ANSWERS_H

#include "answers/question.h"

asker ask_plan, ask_tile;     /* plan_list */
asker ask_probe, ask_explain; /* planned */
asker ask_ranking;            /* ranking */
asker ask_inspect, ask_run;   /* inspection */
asker ask_check;              /* checked */
asker ask_compare;            /* time_difference */
asker ask_tune_program;       /* tuning */
asker ask_tune;               /* tuning */
asker ask_batch;              /* batch */
asker ask_gpus;               /* gpu_listing */
asker ask_capture;            /* occplan_gpu */
asker ask_corun;              /* kernel_pair */
asker ask_sweep;              /* sweep */
asker ask_verify;             /* verification */
asker ask_pipes;              /* pipes */

#endif
