/* Nsight Systems' SQLite exports. Which tables and columns there are depends on its version. */
#ifndef OCCPLAN_READERS_TIMELINES_NSYS_H
#define OCCPLAN_READERS_TIMELINES_NSYS_H

#include "readers/timelines/tally.h"

#include <sqlite3.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

typedef struct {
    sqlite3 *database;
    occplan_kernels *kernels;
    tally *tally;
    GHashTable *names;   /* by their id */
    GHashTable *devices; /* the export's number of each, by a process and its own number */
    occplan_error *error;
} nsys_export;

static inline occplan_status damaged(const nsys_export *e, const char *table)
{
    return BAD_INPUT(e->error, "%s: the database is cut short or corrupt (%s)", table,
                     sqlite3_errmsg(e->database));
}

/* -1 when there is none. */
static inline int column_of(sqlite3_stmt *rows, const char *name)
{
    for (int i = 0; i < sqlite3_column_count(rows); i++)
        if (g_ascii_strcasecmp(sqlite3_column_name(rows, i), name) == 0)
            return i;
    return -1;
}

static inline int64_t integer_or(sqlite3_stmt *row, int column, int64_t otherwise)
{
    return column < 0 || sqlite3_column_type(row, column) == SQLITE_NULL
               ? otherwise
               : sqlite3_column_int64(row, column);
}

/* Where a table has what all events have. */
typedef struct {
    int start, end, correlation, owner, device, name, text, copy_kind;
} event_columns;

/* nsys.c */

/* `*rows` is NULL for a table that is not there. */
occplan_status occplan_nsys_select(nsys_export *e, const char *table, sqlite3_stmt **rows);
occplan_status occplan_nsys_read_names(nsys_export *e, const char *table, const char *column);

/* nsys_events.c */

event_columns occplan_nsys_columns(sqlite3_stmt *rows);
gpu_work occplan_nsys_work(const nsys_export *e, sqlite3_stmt *row, const event_columns *at);
occplan_status occplan_nsys_read_devices(nsys_export *e);

/* All but the kernels. */
occplan_status occplan_nsys_read_events(nsys_export *e);

#endif
