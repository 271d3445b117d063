/* An earlier build or answer, to compare with. */
#ifndef OCCPLAN_ANSWERS_GATES_BASELINE_H
#define OCCPLAN_ANSWERS_GATES_BASELINE_H

#include "answers/kernels/survey.h"

/* What a --json baseline says beyond a build's figures. */
typedef struct {
    const char *arch;             /* that it was planned for; NULL when it was not */
    const occplan_launch *launch; /* NULL when only the result was written */
    uint32_t threads, blocks_per_sm;
    occplan_state state;
    bool threads_chosen; /* by a search, since none were given */
} record;

typedef struct {
    const occplan_kernels *kernels; /* a launch without a kernel is UNNAMED_KERNEL */
    GArray *records;                /* one for each of them; NULL unless it is JSON */
} baseline;

/* The kernels live as long as the survey; the records are the caller's. */
occplan_status occplan_read_baseline(survey *s, baseline *b, occplan_error *error);

occplan_status occplan_compare_with_baseline(survey *s, survey_subject subject,
                                             occplan_error *error);

#endif
