/* One launch, from a kernel in a file and from the flags, which win; and its gates. */
#ifndef OCCPLAN_ANSWERS_LAUNCH_ONE_LAUNCH_H
#define OCCPLAN_ANSWERS_LAUNCH_ONE_LAUNCH_H

#include "answers/launch/planning.h"

/* Makes `q->survey` from the flags. */
occplan_status start_survey(question *q);

/* Lays the figures of --from and then the flags over `launch`. `*gpu` is the one that the file
 * names, unless another was chosen. With `live`, the kernel is one built for this machine's GPU. */
occplan_status read_launch(question *q, bool live, occplan_launch *launch, const occplan_gpu **gpu);

/* Puts the launch on one GPU before the gates; `refusal` may be NULL. */
void gate_launch(question *q, const occplan_gpu *gpu, const occplan_launch *launch,
                 const occplan_finding *refusal);
occplan_status finish_gates(question *q, answer *a);

/* Answers with the question's plans, after the gates. It takes `subject` over. */
occplan_status list_plans(question *q, char *subject, answer *a);

#endif
