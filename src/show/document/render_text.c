/* For a terminal. */
#include "show/document/document.h"

typedef struct {
    GString *out;
    bool colour;
    size_t width;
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

static size_t cell_width(const doc_cell *cell)
{
    return cell->text ? (size_t)g_utf8_strlen(cell->text, -1) : BAR_WIDTH + 2;
}

static void write_table(const page *p, const doc_table *table)
{
    g_autofree size_t *widths = g_new0(size_t, table->columns);
    for (size_t row = 0; row < table->tones->len; row++)
        for (size_t column = 0; column < table->columns; column++)
            widths[column] = MAX(widths[column], cell_width(table_at(table, row, column)));
    for (size_t row = 0; row < table->tones->len; row++) {
        const char *code = row ? tone_code(g_array_index(table->tones, doc_tone, row)) : "2";
        style(p, code);
        for (size_t column = 0; column < table->columns; column++) {
            const doc_cell *cell = table_at(table, row, column);
            size_t slack = widths[column] - cell_width(cell);
            bool right = table->alignment[column] == 'r';
            char bar[BAR_WIDTH + 3];
            bar_as_text(cell, bar);
            pad(p->out, 2 + (right ? slack : 0));
            g_string_append(p->out, cell->text ? cell->text : bar);
            pad(p->out, right ? 0 : slack);
        }
        while (p->out->str[p->out->len - 1] == ' ')
            g_string_truncate(p->out, p->out->len - 1);
        style(p, code ? "0" : NULL);
        g_string_append_c(p->out, '\n');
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

void render_text(const document *doc, bool colour, size_t width, GString *out)
{
    page p = {out, colour, width};
    part_kind before = PART_HEADING;
    for (size_t i = 0; i < doc->parts->len; i++) {
        const doc_part *part = doc->parts->pdata[i];
        if (is_set_apart(before, part->kind))
            g_string_append_c(out, '\n');
        write_part(&p, part);
        before = part->kind;
    }
}
