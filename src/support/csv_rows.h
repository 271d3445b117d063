/* A stream through libcsv, one row at a time. */
#ifndef OCCPLAN_SUPPORT_CSV_ROWS_H
#define OCCPLAN_SUPPORT_CSV_ROWS_H

#include "support/csv.h"

#include <csv.h>

typedef struct {
    char **fields; /* of the latest row; a blank line has none */
    size_t count, line;
    char *origin;

    FILE *stream;
    struct csv_parser parser;
    GString *buffer, *texts;
    size_t start, position; /* in the buffer: of the latest row, and of what follows it */
    size_t next_line, capacity;
    bool at_end, ended;
} csv_rows;

/* Clear `rows` even when this fails. The stream stays the caller's. */
occplan_status occplan_csv_rows_open(csv_rows *rows, FILE *stream, const char *origin,
                                     occplan_error *error);
void occplan_csv_rows_clear(csv_rows *rows);

occplan_status occplan_csv_rows_next(csv_rows *rows, char separator, occplan_error *error);

/* So that the latest row can be read again, with another separator. */
void occplan_csv_rows_rewind(csv_rows *rows);

static inline bool csv_rows_are_over(const csv_rows *rows)
{
    return rows->at_end && rows->position == rows->buffer->len;
}

/* The latest row as it was written, and all that has been read after it. */
static inline const char *csv_rows_raw(const csv_rows *rows)
{
    return rows->buffer->str + rows->start;
}

static inline bool csv_rows_is_comment(const csv_rows *rows)
{
    return *csv_rows_raw(rows) == '#';
}

#endif
