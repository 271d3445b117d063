/* Kernels and gates as JSON. A library has too many to hold as a tree, so lists are written as they
 * go. */
#ifndef OCCPLAN_JSON_SURVEY_H
#define OCCPLAN_JSON_SURVEY_H

#include "answers/time/recording.h"
#include "show/json/json.h"

#include <stdio.h>

void json_write_inspection(FILE *out, const survey *s);

/* The same, with the members of `more`, which may be NULL. */
void json_write_run(FILE *out, const survey *s, const json_t *more);
void json_write_check(FILE *out, const survey *s);

json_t *json_of_usage(const occplan_usage *u);
void json_add_recording(json_t *object, const recording *r);

/* For the answer about one launch. */
void json_add_gates(json_t *object, const survey *s);
void json_add_origin(json_t *object, const char *name, const occplan_kernel *kernel);

/* The members that follow a list of kernels or cells. */
void json_write_gates(FILE *out, const survey *s);

#endif
