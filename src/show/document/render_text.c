/* For a terminal. */
#include "show/document/layout.h"

enum {
    WIDEST_PROSE = 100
};

typedef struct {
    GString *out;
    bool colour;
    size_t width, table_width;
} page;

static void style(const page *p, const char *code)
{
    if (p->colour && code)
        g_string_append_printf(p->out, "\033[%sm", code);
}

static const char *tone_code(doc_tone tone)
{
    static const char *const codes[] = {NULL, "32", "31", "33"};
    return codes[tone];
}

static void pad(GString *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_c(out, ' ');
}

/* A `command` counts as one word, so that it can be copied. */
static size_t word_length(const char *text)
{
    const char *closing = *text == '`' ? strchr(text + 1, '`') : NULL;
    const char *from = closing ? closing : text;
    return (size_t)(from - text) + strcspn(from, " ");
}

static void wrap(const page *p, const char *text, size_t column, size_t indent)
{
    for (bool first = true; *text; first = false) {
        size_t bytes = word_length(text);
        size_t length = (size_t)g_utf8_strlen(text, (gssize)bytes);
        if (!first && column + 1 + length > p->width) {
            g_string_append_c(p->out, '\n');
            pad(p->out, column = indent);
        } else if (!first) {
            g_string_append_c(p->out, ' ');
            column++;
        }
        g_string_append_len(p->out, text, (gssize)bytes);
        column += length;
        text += bytes + strspn(text + bytes, " ");
    }
    g_string_append_c(p->out, '\n');
}

static void end_row(const page *p, const char *code)
{
    while (p->out->len && p->out->str[p->out->len - 1] == ' ')
        g_string_truncate(p->out, p->out->len - 1);
    style(p, code ? "0" : NULL);
    g_string_append_c(p->out, '\n');
}

/* A text that is too long for its column runs on, and the row goes on below it. */
static void write_cell(const page *p, const char *text, size_t at, const column_layout *column)
{
    size_t length = (size_t)g_utf8_strlen(text, -1);
    if (length > column->width) {
        wrap(&(page){p->out, p->colour, p->table_width, 0}, text, at, at);
        if (column->is_last)
            g_string_truncate(p->out, p->out->len - 1);
        pad(p->out, at + column->width);
        return;
    }
    pad(p->out, column->right ? column->width - length : 0);
    g_string_append(p->out, text);
    pad(p->out, column->right ? 0 : column->width - length);
}

/* Line 0 has the upper halves of stacked headers, line 1 the rest of them, and the rows follow. */
static void write_line(const page *p, const table_layout *layout, size_t panel, size_t line)
{
    const doc_table *table = layout->table;
    const char *code = line > 1 ? tone_code(g_array_index(table->tones, doc_tone, line - 1)) : "2";
    style(p, code);
    for (size_t c = 0, at = 0; c < table->columns; c++) {
        const column_layout *column = &layout->columns[c];
        if (!is_in_panel(column, panel))
            continue;
        char bar[BAR_WIDTH + 3];
        const char *text = line < 2 ? column->header[line] : text_at(layout, line - 1, c);
        if (!text)
            bar_as_text(table_at(table, line - 1, c), bar);
        pad(p->out, column->gap);
        write_cell(p, text ? text : bar, at + column->gap, column);
        at += column->gap + column->width;
    }
    end_row(p, code);
}

static void write_table(const page *p, const doc_table *table)
{
    g_auto(table_layout) layout = lay_out(table, p->table_width);
    g_autoptr(GString) left_out = g_string_new(NULL);
    for (size_t panel = 1; panel <= layout.panels; panel++) {
        bool stacked = false;
        for (size_t c = 0; c < table->columns; c++)
            stacked |= is_in_panel(&layout.columns[c], panel) && *layout.columns[c].header[0];
        g_string_append(p->out, panel > 1 ? "\n" : "");
        for (size_t line = !stacked; line <= table->tones->len; line++)
            write_line(p, &layout, panel, line);
    }
    for (size_t c = 0; c < table->columns; c++)
        if (layout.columns[c].left_out)
            g_string_append_printf(left_out, "%s %s",
                                   left_out->len ? "," : "A wider terminal would also show:",
                                   table_at(table, 0, c)->text);
    if (left_out->len) {
        pad(p->out, 2);
        wrap(p, g_string_append_c(left_out, '.')->str, 2, 2);
    }
}

static void write_part(const page *p, const doc_part *part)
{
    switch (part->kind) {
    case PART_HEADLINE:
    case PART_HEADING:
        style(p, "1");
        style(p, tone_code(part->tone));
        wrap(p, part->text, 0, 0);
        g_string_truncate(p->out, p->out->len - 1);
        style(p, "0");
        g_string_append_c(p->out, '\n');
        break;
    case PART_ITEM:
        g_string_append(p->out, "  - ");
        if (part->label)
            g_string_append_printf(p->out, "[%s] ", part->label);
        wrap(p, part->text, 4 + (part->label ? strlen(part->label) + 3 : 0), 4);
        break;
    case PART_DETAIL:
        g_string_append_printf(p->out, "      %s: ", part->label);
        wrap(p, part->text, 8 + strlen(part->label), 8);
        break;
    case PART_TABLE:
        write_table(p, &part->table);
        break;
    case PART_VERBATIM:
        g_string_append(p->out, part->text);
        break;
    default:
        wrap(p, part->text, 0, 0);
    }
}

static bool is_set_apart(part_kind before, part_kind kind)
{
    if (before == PART_HEADING)
        return false;
    if (kind == PART_PARAGRAPH)
        return before != PART_HEADLINE && before != PART_PARAGRAPH;
    return kind != PART_ITEM && kind != PART_DETAIL;
}

void render_text(const document *doc, bool colour, GString *out)
{
    page p = {out, colour, MIN(doc->width, WIDEST_PROSE), doc->width};
    part_kind before = PART_HEADING;
    for (size_t i = 0; i < doc->parts->len; i++) {
        const doc_part *part = doc->parts->pdata[i];
        if (is_set_apart(before, part->kind))
            g_string_append_c(out, '\n');
        write_part(&p, part);
        before = part->kind;
    }
}
