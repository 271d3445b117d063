/* A stream through libcsv, one row at a time. */
#ifndef OCCPLAN_SUPPORT_CSV_ROWS_H
#define OCCPLAN_SUPPORT_CSV_ROWS_H

#include "support/csv.h"

#include <csv.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    char **fields; /* of the latest row; a blank line has none */
    size_t count, line;
    char *origin;

    FILE *stream;
    struct csv_parser parser;
    GString *buffer, *texts;
    size_t start, position; /* in the buffer: of the latest row, and of what follows it */
    size_t next_line, capacity;
    size_t held, held_line; /* the place to go back to; there is none while the line is 0 */
    bool at_end, ended;
} csv_rows;

/* Clear `rows` even when this fails. The stream stays the caller's. */
occplan_status occplan_csv_rows_open(csv_rows *rows, FILE *stream, const char *origin,
                                     occplan_error *error);
void occplan_csv_rows_clear(csv_rows *rows);

occplan_status occplan_csv_rows_next(csv_rows *rows, char separator, occplan_error *error);

/* So that the latest row can be read again, with another separator. */
void occplan_csv_rows_rewind(csv_rows *rows);

/* Keeps all from the next row on in memory, until the reader goes back to that row. */
void occplan_csv_rows_hold(csv_rows *rows);
void occplan_csv_rows_go_back(csv_rows *rows);

/* The count without the blank fields at the end, but at least `least`. */
static inline size_t csv_filled_width(char **fields, size_t count, size_t least)
{
    while (count > least && !fields[count - 1][strspn(fields[count - 1], " \t")])
        count--;
    return count;
}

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
