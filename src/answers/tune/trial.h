/* Tuning the kernels of a program that has run. */
#ifndef OCCPLAN_ANSWERS_TUNE_TRIAL_H
#define OCCPLAN_ANSWERS_TUNE_TRIAL_H

#include "answers/tune/tuning.h"
#include "recorder/replay/replay.h"

/* captures.c. From the survey of the run, adds the `most` kernels that are to be tuned, each with
 * its capture and its original, or with why it is skipped. */
void choose_captures(question *q, tuning *t, const char *folder, size_t most);

/* trial.c. Runs a kernel's forms until `deadline`, as g_get_monotonic_time counts, and then proves
 * the best. */
void try_kernel(question *q, const tuning *t, tuned_kernel *k, gint64 deadline,
                const volatile sig_atomic_t *interrupted);

#endif
