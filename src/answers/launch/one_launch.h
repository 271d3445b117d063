/* One launch, from a kernel in a file and from the settings, which win. */
#ifndef OCCPLAN_SURVEY_ONE_LAUNCH_H
#define OCCPLAN_SURVEY_ONE_LAUNCH_H

#include "answers/kernels/survey.h"

typedef struct {
    gpu_source *source;
    gpu_choice choice;
    const occplan_gpu *named; /* unless NULL, it stands for the choice */
    const char *path;         /* of --from; may be NULL */
    bool live;                /* the kernel is one built for the machine's own GPU */
} launch_request;

/* Both are NULL without a file, and otherwise live as long as the survey. */
typedef struct {
    const survey_input *input;
    const occplan_kernel *kernel;
} launch_origin;

/* Lays the file's figures and then the survey's settings over `launch`. `*gpu` is the one that the
 * file names, unless another was chosen. */
occplan_status occplan_survey_one_launch(survey *s, const launch_request *request,
                                         occplan_launch *launch, launch_origin *origin,
                                         occplan_gpu **gpu, occplan_error *error);

#endif
