/* One cell beside one earlier build. */
#ifndef OCCPLAN_ANSWERS_GATES_COMPARISON_H
#define OCCPLAN_ANSWERS_GATES_COMPARISON_H

#include "answers/gates/baseline.h"

typedef struct {
    const occplan_kernel *kernel;
    const record *record; /* NULL unless the baseline is JSON */
} earlier;

/* Fails the cell if it lost a block or spills more, and lists what differs. */
occplan_status occplan_compare_builds(survey *s, cell *now, earlier before, occplan_error *error);

/* For a kernel of which the baseline has no code for this GPU. */
void occplan_compare_states(survey *s, cell *now, const occplan_kernel *kernel,
                            occplan_state before);

/* Lists an earlier build that is gone. */
void occplan_list_removed(survey *s, const occplan_kernel *kernel);

/* By its target and figures. `after` may be NULL. */
bool occplan_is_same_build(const occplan_kernel *before, const occplan_kernel *after);

#endif
