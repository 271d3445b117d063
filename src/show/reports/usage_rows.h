/* The rows of the table of a recording. A kernel that is launched with many grids takes one row for
 * each kind of advice. */
#ifndef OCCPLAN_SHOW_REPORTS_USAGE_ROWS_H
#define OCCPLAN_SHOW_REPORTS_USAGE_ROWS_H

#include "show/reports/kernels.h"

typedef struct {
    const usage *costliest;
    int64_t launches;
    double share; /* negative: unknown */
    uint64_t least_blocks, most_blocks;
} usage_row;

/* The most time first. */
GArray *list_usage_rows(const recording *r);

/* The first `count` rows, with their heading. Their names are still to be shortened. */
doc_table *report_usage_rows(document *doc, const GArray *rows, size_t count);

/* "12.5%", or "-" for a negative share. */
const char *phrase_share(document *doc, double share);

const char *phrase_time(document *doc, double microseconds);
const char *phrase_operator(document *doc, const char *name, const char *shapes);

/* elapsed.c */
const char *phrase_use(time_use use);
const char *phrase_elapsed(document *doc, const elapsed *e);
void report_elapsed(document *doc, const elapsed *e);

#endif
