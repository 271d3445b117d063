#ifndef OCCPLAN_ANSWERS_CHECK_OVERRIDES_H
#define OCCPLAN_ANSWERS_CHECK_OVERRIDES_H

#include "answers/check/project.h"

/* Warns, once for each key, of a setting that `used` has another value for. */
void occplan_note_unused_settings(survey *s, const kernel_settings *settings,
                                  const occplan_launch *used, const char *kernel, const char *file);

/* Warns of what was given both directly and in the project file. */
void occplan_note_project_overrides(survey *s, const project *given, const project *file);

#endif
