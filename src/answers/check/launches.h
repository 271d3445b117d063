/* The sizes that kernels were really launched with. */
#ifndef OCCPLAN_ANSWERS_CHECK_LAUNCHES_H
#define OCCPLAN_ANSWERS_CHECK_LAUNCHES_H

#include "answers/kernels/survey.h"

typedef struct recorded_launches recorded_launches;

occplan_status occplan_launches_load(const char *path, recorded_launches **launches,
                                     occplan_error *error);
void occplan_launches_free(recorded_launches *launches);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(recorded_launches, occplan_launches_free)

/* Adds the settings once for each different launch of this kernel. They live as long as the survey.
 */
void occplan_launches_apply(recorded_launches *launches, survey *s, const char *name,
                            const kernel_settings *settings, GPtrArray *each);

/* Notes the launches that no kernel took. It is an error if that is all of them. */
occplan_status occplan_launches_finish(const recorded_launches *launches, survey *s,
                                       occplan_error *error);

#endif
