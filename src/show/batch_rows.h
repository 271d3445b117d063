/* Writing the rows of `occplan batch` as they are planned. */
#ifndef OCCPLAN_SHOW_BATCH_ROWS_H
#define OCCPLAN_SHOW_BATCH_ROWS_H

#include "answers/batch/batch.h"

#include <stdio.h>

occplan_status write_batch_csv(FILE *out, const batch *rows);
occplan_status write_batch_json(FILE *out, const batch *rows);

#endif
