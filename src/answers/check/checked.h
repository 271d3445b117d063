/* Every kernel on every GPU. */
#ifndef OCCPLAN_ANSWERS_CHECK_CHECKED_H
#define OCCPLAN_ANSWERS_CHECK_CHECKED_H

#include "answers/kernels/survey.h"

typedef struct {
    const survey *survey;
    uint64_t top; /* the rows to show; 0: as many as suit the format */
} checked;

/* Fills the `files` of a survey that has been judged. */
void occplan_sum_up_files(survey *s);

#endif
