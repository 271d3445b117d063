/* The changes that are worth timing, and the timings that they rest on. */
#ifndef OCCPLAN_ADVICE_TRIES_H
#define OCCPLAN_ADVICE_TRIES_H

#include "advice/plan.h"

enum {
    MOST_TRIES = OCCPLAN_TRY_CARVEOUT + 1 /* one of each kind */
};

typedef enum {
    TRIAL_SMALLER_BLOCKS,
    TRIAL_LARGER_BLOCKS,
    TRIAL_FREE_REGISTERS,
    TRIAL_ENDED_SPILLS,
    TRIAL_FEWER_REGISTERS,
    TRIAL_FULL_GRID,
    TRIAL_LARGER_L1,
    TRIAL_MORE_BLOCKS
} trial;

/* Returns how many there are. They live as long as `texts`. */
size_t occplan_list_tries(const occplan_gpu_info *gpu, const occplan_plan *plan,
                          occplan_findings *texts, const occplan_try *tries[MOST_TRIES]);

/* Sets the evidence, the confidence and the brief form. */
void occplan_cite_trial(trial which, const occplan_gpu_info *gpu, occplan_try *t,
                        occplan_findings *texts);

/* With its line. It lives as long as `texts`. */
const char *occplan_try_in_words(const occplan_try *t, occplan_findings *texts);

/* NULL unless a launch that took this long sits on the rate at which the GPU starts blocks. */
occplan_finding *occplan_note_block_rate(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                         double nanoseconds, occplan_findings *findings);

#endif
