/* Reports on the kernels of files. */
#ifndef OCCPLAN_CLI_REPORT_KERNELS_H
#define OCCPLAN_CLI_REPORT_KERNELS_H

#include "answers/time/recording.h"
#include "show/reports/reports.h"

void report_inspection(document *doc, const survey *s);
void report_recording(document *doc, const recording *r);

/* `most_rows` is for the matrix, and for the changes. */
void report_check(document *doc, const survey *s, size_t most_rows);

/* The gates' verdict, what it rests on, and what changed since the baseline. */
void report_gates(document *doc, const survey *s);
void report_changes_since_baseline(document *doc, const survey *s, size_t most_rows);
size_t usual_rows(const document *doc);

/* Why profiled kernels left slots idle. `names` is from name_rows. */
void report_profiled(document *doc, const survey *s, GHashTable *names);

/* Names the kernel that a launch came from below the headline, with its stack and spills. */
void report_origin(document *doc, const char *name, const occplan_kernel *kernel);

/* Short names that tell these demangled ones apart, by the whole name. */
GHashTable *shorten_names(document *doc, const GPtrArray *names);

/* The same, but a name that fits keeps its parameters. */
GHashTable *name_rows(document *doc, const GPtrArray *names);

/* "cannot launch", "no image" and so on. */
const char *phrase_state(document *doc, occplan_state state);

#endif
