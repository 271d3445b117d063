/* The columns of the CSV files that stand in for flags. */
#ifndef OCCPLAN_ANSWERS_BATCH_COLUMNS_H
#define OCCPLAN_ANSWERS_BATCH_COLUMNS_H

#include "answers/question.h"
#include "support/csv_units.h"

/* Finds the column for a key, and its unit. */
occplan_status locate_column(question *q, const occplan_csv *csv, const char *key,
                             occplan_csv_place *place);

/* Warns, and returns true, if a column that `batch` does not read looks meant to be read. `keys`
 * ends with NULL. */
bool warn_of_unread_column(const question *q, const occplan_csv *csv, const char *heading,
                           const char *const *keys);

/* Warns, and returns true, if a cell goes before a flag with another value. */
bool warn_of_overriding_cell(const question *q, const char *flag_name, const char *heading,
                             const char *value);

#endif
