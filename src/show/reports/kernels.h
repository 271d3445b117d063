/* Reports on the kernels of files. */
#ifndef OCCPLAN_SHOW_REPORTS_KERNELS_H
#define OCCPLAN_SHOW_REPORTS_KERNELS_H

#include "answers/check/checked.h"
#include "answers/compare/difference.h"
#include "answers/inspect/inspection.h"
#include "answers/tune/tuning.h"
#include "show/reports/reports.h"

void report_inspection(document *doc, const inspection *all);
void report_run(document *doc, const inspection *all);
void report_recording(document *doc, const recording *r);
void report_difference(document *doc, const time_difference *d);
void report_tuning(document *doc, const tuning *t);
void report_trial(document *doc, const tuning *t);
void report_skipped(document *doc, const tuning *t);
const char *phrase_bounds(document *doc, const form *f);
void report_check(document *doc, const checked *result);

/* The gates' verdict, what it rests on, and what changed since the baseline. */
void report_gates(document *doc, const survey *s);
void report_changes_since_baseline(document *doc, const survey *s, size_t most_rows);
size_t usual_rows(const document *doc);

/* Why profiled kernels left slots idle. `names` is from shorten_names. */
void report_profiled(document *doc, const inspection *all, GHashTable *names);

/* Gives the table's cells from table_name short names that tell them apart, as long as there is
 * room for. Returns those, and those of `others`, by the whole name. Either may be NULL. With
 * `parameters`, a name that fits keeps them. */
GHashTable *shorten_names(document *doc, doc_table *table, const GPtrArray *others,
                          bool parameters);

/* "cannot launch", "no image" and so on. */
const char *phrase_state(document *doc, occplan_state state);

#endif
