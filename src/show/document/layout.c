#include "show/document/layout.h"

enum {
    LEAST_TEXT = 26,      /* that the widest text column keeps */
    MOST_AFTER_NAMES = 20 /* of a last column, whose few longer texts would take the names' room */
};

static size_t width_of(const char *text)
{
    return text ? (size_t)g_utf8_strlen(text, -1) : BAR_WIDTH + 2;
}

static table_layout measure(const doc_table *table)
{
    table_layout layout = {table, g_new0(column_layout, table->columns), ROOMY, 1};
    for (size_t row = 1; row < table->tones->len; row++)
        for (size_t c = 0; c < table->columns; c++) {
            const doc_cell *cell = table_at(table, row, c);
            size_t *needs = layout.columns[c].needs;
            size_t whole = width_of(cell->text);
            layout.columns[c].has_spaces |=
                table->alignment[c] == 'r' && cell->text && strchr(cell->text, ' ');
            needs[0] = MAX(needs[0], whole);
            needs[1] = MAX(needs[1], cell->brief ? width_of(cell->brief) : whole);
        }
    return layout;
}

/* Sets each column for the level, and returns the table's width. */
static size_t size_columns(table_layout *layout)
{
    size_t total = 0;
    column_layout *before = NULL;
    for (size_t c = 0; c < layout->table->columns; c++) {
        column_layout *column = &layout->columns[c];
        const char *header = text_at(layout, 0, c);
        size_t cells = column->needs[layout->level >= BRIEF];
        column->right = layout->table->alignment[c] == 'r';
        column->is_last = c + 1 == layout->table->columns;
        if (layout->level == TIGHT && layout->table->has_names && column->is_last && !column->right)
            cells = MIN(cells, MOST_AFTER_NAMES);
        const char *space =
            layout->level >= STACKED && width_of(header) > cells ? strrchr(header, ' ') : NULL;
        g_free(column->header[0]);
        g_free(column->header[1]);
        column->header[0] = g_strndup(header, space ? (size_t)(space - header) : 0);
        column->header[1] = g_strdup(space ? space + 1 : header);
        column->width = MAX(cells, MAX(width_of(column->header[0]), width_of(column->header[1])));
        /* A text would seem to go on from what is before it. */
        bool abuts = before && column->right && !column->has_spaces && !before->has_spaces;
        column->gap = layout->level == TIGHT && abuts ? 1 : 2;
        if (column->left_out)
            continue;
        total += column->gap + column->width;
        before = column;
    }
    return total;
}

static bool leave_out(table_layout *layout, const char *name)
{
    for (size_t c = 0; name && c < layout->table->columns; c++)
        layout->columns[c].left_out |= g_str_equal(table_at(layout->table, 0, c)->text, name);
    return name;
}

/* Each repeats the columns up to the one that names the rows. */
static void cut_into_panels(table_layout *layout, size_t naming, size_t width)
{
    size_t shared = 0;
    for (size_t c = 0, used = 0; c < layout->table->columns; c++) {
        column_layout *column = &layout->columns[c];
        size_t own = column->left_out ? 0 : column->gap + column->width;
        shared += c <= naming ? own : 0;
        if (c <= naming)
            continue;
        if (used && shared + used + own > width) {
            layout->panels++;
            used = 0;
        }
        used += own;
        column->panel = layout->panels;
    }
}

static void fit(table_layout *layout, size_t elastic, size_t width)
{
    size_t total = size_columns(layout);
    for (; total > width && layout->level < TIGHT; total = size_columns(layout))
        layout->level++;
    column_layout *column = &layout->columns[elastic];
    size_t give = column->right ? 0 : column->width - MIN(column->width, LEAST_TEXT);
    const char *spared = width < FULL_WIDTH ? layout->table->spare : NULL;
    g_auto(GStrv) spare = g_strsplit(spared ? spared : "", "|", -1);
    for (char **name = spare; total > width + (column->left_out ? 0 : give); name++) {
        if (!leave_out(layout, *name)) {
            column->width = MIN(column->width, MAX(width * 2 / 5, column->width - give));
            cut_into_panels(layout, layout->table->names, width);
            return;
        }
        total = size_columns(layout);
    }
    column->width -= total > width ? total - width : 0;
}

table_layout lay_out(const doc_table *table, size_t width)
{
    table_layout layout = measure(table);
    size_t widest = table->names;
    for (size_t c = 0; !table->has_names && c < table->columns; c++)
        if (table->alignment[c] == 'l' &&
            layout.columns[c].needs[1] > layout.columns[widest].needs[1])
            widest = c;
    fit(&layout, widest, width);
    return layout;
}

size_t room_for_names(const doc_table *table, size_t width, size_t most)
{
    g_auto(table_layout) layout = measure(table);
    column_layout *names = &layout.columns[table->names];
    names->needs[0] = names->needs[1] = MIN(names->needs[0], most);
    fit(&layout, table->names, width);
    return names->width;
}

void table_layout_clear(table_layout *layout)
{
    for (size_t c = 0; c < layout->table->columns; c++) {
        g_free(layout->columns[c].header[0]);
        g_free(layout->columns[c].header[1]);
    }
    g_free(layout->columns);
}
