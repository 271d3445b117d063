/* One launch in a table of nsys or nvprof, whether that is aligned text or CSV. */
#ifndef OCCPLAN_READERS_TIMELINES_TABLE_ROW_H
#define OCCPLAN_READERS_TIMELINES_TABLE_ROW_H

#include "readers/timelines/tally.h"

typedef enum {
    COLUMN_DURATION,
    COLUMN_GRID,                    /* x, y and z */
    COLUMN_BLOCK = COLUMN_GRID + 3, /* the same */
    COLUMN_REGS = COLUMN_BLOCK + 3,
    COLUMN_STATIC_SMEM,
    COLUMN_SMEM,
    COLUMN_LAUNCHES,
    COLUMN_DEVICE,
    COLUMN_NAME,
    COLUMN_COUNT
} table_column;

typedef enum {
    NSYS_TRACE,
    NVPROF_TRACE,
    NSYS_SUMMARY, /* a row is all launches of one size, and has no resources */
    TABLE_KINDS
} table_kind;

/* All the tables of one tool in one text. */
typedef struct {
    occplan_kernels *kernels;
    table_kind kind;
    tally *tally;
    char units[COLUMN_COUNT][8]; /* from the latest header; a cell may have its own */
    size_t launches;
    bool rounded, names_cut;
} table;

/* The column that a heading such as "DymSMem (MB)" names, whose unit is then noted; or
 * COLUMN_COUNT. */
table_column occplan_table_heading(table *t, const char *heading);

static inline bool has_column(const table *t, table_column column)
{
    return t->kind == NSYS_SUMMARY
               ? column < COLUMN_REGS || column == COLUMN_LAUNCHES || column == COLUMN_NAME
               : column != COLUMN_LAUNCHES;
}

/* Every cell that the table has is given. */
occplan_status occplan_table_add(table *t, const char *const cells[COLUMN_COUNT],
                                 occplan_error *error);

/* Whether a row is a copy, a memset or a page fault. */
bool occplan_is_memory_row(const char *line);

#endif
