/* A streaming CSV reader for files as people save them: any of , ; tab | between fields, any line
 * ending, a BOM, UTF-16, title lines above the header, blank rows and # comments. */
#ifndef OCCPLAN_SUPPORT_CSV_H
#define OCCPLAN_SUPPORT_CSV_H

#include "support/error.h"

#include <stdio.h>

enum { OCCPLAN_CSV_ROW_LIMIT = 1 << 20, OCCPLAN_CSV_HEADER_SEARCH_LINES = 50 };

typedef struct occplan_csv occplan_csv;

/* Valid until the next row is read. Fields are unquoted but otherwise as written. */
typedef struct {
    char **fields;
    size_t count; /* 0 at the end of the file */
    size_t line;
} occplan_csv_row;

/* The header is the first row that has one of `columns` (ending with NULL), whatever the letter
 * case and punctuation. "-" is standard input. */
occplan_status occplan_csv_open(const char *path, const char *const *columns, occplan_csv **csv,
                                occplan_error *error);

/* The same from an open stream, which stays the caller's. */
occplan_status occplan_csv_open_stream(FILE *stream, const char *origin, const char *const *columns,
                                       occplan_csv **csv, occplan_error *error);

const occplan_csv_row *occplan_csv_header(const occplan_csv *csv);

/* The index of a column, or -1. */
int occplan_csv_column(const occplan_csv *csv, const char *name);

/* True when commas do not separate the fields, so that one inside a number is a decimal comma. */
bool occplan_csv_has_decimal_comma(const occplan_csv *csv);

/* Empty fields past the header's last are dropped; otherwise a row has the fields it was written
 * with, so compare its count with the header's. */
occplan_status occplan_csv_next(occplan_csv *csv, occplan_csv_row *row, occplan_error *error);

void occplan_csv_free(occplan_csv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_csv, occplan_csv_free)

/* Appends one field, quoted where it needs to be. */
void occplan_csv_append_field(GString *out, const char *text);

#endif
