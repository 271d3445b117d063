/* A report before it has a format. Every text in it is plain; the renderers do the escaping. */
#ifndef OCCPLAN_SHOW_DOCUMENT_DOCUMENT_H
#define OCCPLAN_SHOW_DOCUMENT_DOCUMENT_H

#include <glib.h>
#include <inttypes.h>
#include <occplan/occplan.h>

typedef enum {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_MARKDOWN,
    FORMAT_HTML
} report_format;
typedef enum {
    TONE_PLAIN,
    TONE_GOOD,
    TONE_BAD,
    TONE_MARKED
} doc_tone;

typedef enum {
    PART_HEADLINE,
    PART_HEADING,
    PART_PARAGRAPH,
    PART_ITEM,   /* of a list */
    PART_DETAIL, /* of the item before it */
    PART_TABLE,
    PART_VERBATIM,
    PART_FIGURE /* `text` is SVG markup and `label` its caption */
} part_kind;

typedef struct {
    const char *text;  /* NULL for a bar */
    const char *brief; /* stands in for it in a table that is too wide; or NULL */
    double used, lost; /* the bar's shares: asked for, and lost to rounding */
} doc_cell;

typedef struct {
    GArray *cells;         /* row by row, the header first */
    GArray *tones;         /* one for each row */
    const char *alignment; /* 'l' or 'r' for each column */
    size_t columns;
    GPtrArray *texts;  /* the document's */
    const char *spare; /* the columns that a terminal can do without, the least useful first */
    size_t names;      /* the column of table_name, or else the first */
    bool has_names;
} doc_table;

typedef struct {
    part_kind kind;
    doc_tone tone;
    const char *label; /* may be NULL */
    const char *text;
    doc_table table;
} doc_part;

typedef struct {
    report_format format;
    GPtrArray *parts;
    GPtrArray *texts;
    size_t width; /* that tables must fit, as text; 0: any */
} document;

document *doc_new(report_format format);
void doc_free(document *doc);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(document, doc_free)

/* A text that lives as long as the document: valid UTF-8 on one line. */
const char *doc_text(document *doc, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `text` is not copied. */
doc_part *doc_add(document *doc, part_kind kind, const char *label, const char *text);
#define doc_headline(doc, mood, ...)                                                               \
    (doc_add(doc, PART_HEADLINE, NULL, doc_text(doc, __VA_ARGS__))->tone = (mood))
#define doc_heading(doc, ...) doc_add(doc, PART_HEADING, NULL, doc_text(doc, __VA_ARGS__))
#define doc_paragraph(doc, ...) doc_add(doc, PART_PARAGRAPH, NULL, doc_text(doc, __VA_ARGS__))
#define doc_item(doc, label, ...) doc_add(doc, PART_ITEM, label, doc_text(doc, __VA_ARGS__))

/* Moves the parts from `from` on, so that they start at `to`. */
void doc_move_up(document *doc, size_t from, size_t to);

/* These take `content` over. */
void doc_verbatim(document *doc, GString *content);
void doc_figure(document *doc, const char *caption, GString *content);

static inline bool doc_shows_figures(const document *doc)
{
    return doc->format == FORMAT_HTML;
}

/* `header` is the column names, separated by '|'. A name's brief form follows a '~'. */
doc_table *doc_new_table(document *doc, const char *alignment, const char *header);
void table_cell(doc_table *table, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Of the latest cell. `text` is not copied. */
void table_briefly(doc_table *table, const char *text);

/* A whole kernel name, which must be replaced before the table is rendered. */
void table_name(doc_table *table, const char *name);
void table_bar(doc_table *table, double used, double lost);

/* Of the row that has the latest cell. */
void table_tone(doc_table *table, doc_tone tone);

static inline doc_cell *table_at(const doc_table *table, size_t row, size_t column)
{
    return &g_array_index(table->cells, doc_cell, row * table->columns + column);
}

/* Nothing, not even the heading, when the list is empty. `heading` may be NULL. */
void doc_findings(document *doc, const char *heading, const occplan_findings *findings);

enum {
    BAR_WIDTH = 20
};

/* "[#######++...........]" */
void bar_as_text(const doc_cell *cell, char text[BAR_WIDTH + 3]);

void render_text(const document *doc, bool colour, GString *out);
void render_markdown(const document *doc, GString *out);
void render_html(const document *doc, GString *out);
void render_html_part(const doc_part *part, GString *out);
void render_html_prose(const char *text, GString *out); /* `commands` become code */

#endif
