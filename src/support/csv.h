/* A streaming CSV reader for files as people save them: any of , ; tab | between fields, any line
 * ending, a BOM, marked UTF-16, title lines above the header, blank rows and # comments. */
#ifndef OCCPLAN_SUPPORT_CSV_H
#define OCCPLAN_SUPPORT_CSV_H

#include "support/error.h"

enum {
    OCCPLAN_CSV_ROW_LIMIT = 1 << 20
};

typedef struct occplan_csv occplan_csv;

/* Valid until the next row is read. Fields are unquoted, and without the spaces around them. */
typedef struct {
    char **fields;
    size_t count; /* 0 at the end of the file */
    size_t line;
} occplan_csv_row;

/* The header is the row above the data that has some of `columns` (ending with NULL), whatever the
 * letter case and punctuation. "-" is standard input. */
occplan_status occplan_csv_open(const char *path, const char *const *columns, occplan_csv **csv,
                                occplan_error *error);

/* The text must outlive `*csv`. The header is the first row with such a column. */
occplan_status occplan_csv_open_text(const char *text, size_t length, const char *origin,
                                     const char *const *columns, occplan_csv **csv,
                                     occplan_error *error);

const occplan_csv_row *occplan_csv_header(const occplan_csv *csv);

/* The index of a column, or -1. */
int occplan_csv_column(const occplan_csv *csv, const char *name);

/* A field as a number. Where commas do not separate the fields, one may be the decimal mark. */
occplan_status occplan_csv_real(const occplan_csv *csv, const char *field, double *value,
                                occplan_error *error);

/* Refuses a row with more or fewer fields than the header. */
occplan_status occplan_csv_check_width(const occplan_csv *csv, const occplan_csv_row *row,
                                       occplan_error *error);

/* Empty fields past the header's last are dropped; otherwise a row has the fields it was written
 * with. */
occplan_status occplan_csv_next(occplan_csv *csv, occplan_csv_row *row, occplan_error *error);

void occplan_csv_free(occplan_csv *csv);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_csv, occplan_csv_free)

/* Writes one field so that it stays text. */
void occplan_csv_append_field(GString *out, const char *text);

#endif
