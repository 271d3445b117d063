/* Fitting a table into a terminal. Its headers are stacked, its texts made brief and its gaps
 * narrowed, as far as needed. Then the widest text column gives way, then spare columns are left
 * out on a narrow terminal, and at last it is cut into panels. */
#ifndef OCCPLAN_SHOW_DOCUMENT_LAYOUT_H
#define OCCPLAN_SHOW_DOCUMENT_LAYOUT_H

#include "show/document/document.h"

enum {
    FULL_WIDTH = 120 /* from which no column is left out */
};

typedef enum {
    ROOMY,
    STACKED,
    BRIEF,
    TIGHT
} squeeze;

typedef struct {
    size_t needs[2]; /* by its cells: in full, and briefly */
    size_t gap, width;
    char *header[2]; /* the upper line may be empty */
    size_t panel;    /* from 1; 0: it is in all */
    bool right, is_last, left_out;
    bool has_spaces; /* within a cell, so that one space would not part it from the next */
} column_layout;

typedef struct {
    const doc_table *table;
    column_layout *columns;
    squeeze level;
    size_t panels;
} table_layout;

table_layout lay_out(const doc_table *table, size_t width);
void table_layout_clear(table_layout *layout);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(table_layout, table_layout_clear)

/* How wide the column of names can be, up to `most`. */
size_t room_for_names(const doc_table *table, size_t width, size_t most);

static inline bool is_in_panel(const column_layout *column, size_t panel)
{
    return !column->left_out && (!column->panel || column->panel == panel);
}

/* NULL for a bar. */
static inline const char *text_at(const table_layout *layout, size_t row, size_t column)
{
    const doc_cell *held = table_at(layout->table, row, column);
    return layout->level >= BRIEF && held->brief ? held->brief : held->text;
}

#endif
