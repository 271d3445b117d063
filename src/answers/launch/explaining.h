/* From what a user says that they saw, in figures and files, to its explanation. */
#ifndef OCCPLAN_SURVEY_EXPLAINING_H
#define OCCPLAN_SURVEY_EXPLAINING_H

#include "answers/launch/one_launch.h"

typedef struct {
    launch_request launch;
    /* The text of a flag of `occplan explain`, such as "observed-blocks"; NULL when not given. */
    const char *(*text_of)(const void *flags, const char *name);
    const void *flags;
} explain_request;

/* It starts as zeros, but the caller may put in `timings` in place of their file. */
typedef struct {
    occplan_observation seen;
    occplan_trace *trace;
    occplan_timings *timings;
    occplan_gpu *gpu;
    launch_origin origin;
    occplan_explanation *explanation;
} explained;

/* The survey has the launch's settings, and must outlive the result. Clear that after a failure
 * too. */
occplan_status occplan_survey_explain(survey *s, const explain_request *request, explained *result,
                                      occplan_error *error);
void occplan_explained_clear(explained *result);

#endif
