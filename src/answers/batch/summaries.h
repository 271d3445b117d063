/* The rows that a spreadsheet adds below the others, such as "Total". They are no launches. */
#ifndef OCCPLAN_ANSWERS_BATCH_SUMMARIES_H
#define OCCPLAN_ANSWERS_BATCH_SUMMARIES_H

#include "support/csv.h"

typedef struct {
    int column;   /* one that has a launch's figure; or -1 */
    uint64_t sum; /* of that column so far */
    size_t rows;
} summaries;

/* Takes each row in turn, and gives its label if it is such a one; else NULL. */
const char *summary_label(summaries *seen, const occplan_csv_row *row);

#endif
