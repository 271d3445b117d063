/* Every kernel of some files, or of a program that was run. */
#ifndef OCCPLAN_ANSWERS_INSPECT_INSPECTION_H
#define OCCPLAN_ANSWERS_INSPECT_INSPECTION_H

#include "answers/question.h"
#include "answers/time/recording.h"

typedef struct {
    const survey *survey;
    const GPtrArray *explanations;    /* for each listed cell; NULL where no profile has it */
    const occplan_findings *findings; /* of the recording, and then of the other files */
    int ending;                       /* of the program, as waitpid gives it */
    bool traces;                      /* whether a kernel was to be traced */
    const planned *traced;            /* or NULL */
} inspection;

/* Into `q->survey`. */
occplan_status inspect_files(question *q, const char *const *paths, inspection **result);

/* time/hosting.c. An output that the program writes itself is given another name. */
struct program_run;
occplan_status host_program(question *q, struct program_run *run, answer *a);
occplan_status inspect_run(question *q, const struct program_run *run, inspection **result);

/* For a run that recorded nothing. */
bool machine_has_gpu(void);

/* False when the kernel was not profiled, or not with this GPU and launch. */
bool observe_profile(const occplan_kernel *kernel, const occplan_gpu *gpu,
                     const occplan_launch *launch, occplan_observation *seen);

#endif
