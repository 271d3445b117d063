/* For a bug report. */
#include "show/document/document.h"

static void escape(GString *out, const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        /* Inside a word an underscore is plain, and names are full of them. */
        bool in_word =
            text[i] == '_' && i > 0 && g_ascii_isalnum(text[i - 1]) && g_ascii_isalnum(text[i + 1]);
        if (text[i] == '<' || text[i] == '>' || text[i] == '&')
            g_string_append(out, text[i] == '<' ? "&lt;" : text[i] == '>' ? "&gt;" : "&amp;");
        else if (strchr("\\`*_[]|#~$@", text[i]) && !in_word)
            g_string_append_printf(out, "\\%c", text[i]);
        else
            g_string_append_c(out, text[i]);
    }
}

/* Our `commands` stay code. */
static void write_prose(GString *out, const char *text)
{
    const char *opening = NULL;
    const char *closing = NULL;
    while ((opening = strstr(text, "`occplan ")) && (closing = strchr(opening + 1, '`'))) {
        escape(out, text, (size_t)(opening - text));
        g_string_append_len(out, opening, closing + 1 - opening);
        text = closing + 1;
    }
    escape(out, text, strlen(text));
    g_string_append_c(out, '\n');
}

static void write_table(GString *out, const doc_table *table)
{
    for (size_t row = 0; row < table->tones->len; row++) {
        for (size_t column = 0; column < table->columns; column++) {
            const doc_cell *cell = table_at(table, row, column);
            char bar[BAR_WIDTH + 3];
            bar_as_text(cell, bar);
            g_string_append(out, "| ");
            if (cell->text)
                escape(out, cell->text, strlen(cell->text));
            else
                g_string_append_printf(out, "`%s`", bar);
            g_string_append_c(out, ' ');
        }
        g_string_append(out, "|\n");
        for (size_t column = 0; row == 0 && column < table->columns; column++)
            g_string_append_printf(out, "| %s %s", table->alignment[column] == 'r' ? "--:" : "---",
                                   column + 1 == table->columns ? "|\n" : "");
    }
}

static void write_verbatim(GString *out, const char *text)
{
    g_autoptr(GString) fence = g_string_new("```");
    while (strstr(text, fence->str))
        g_string_append_c(fence, '`');
    g_string_append_printf(out, "%s\n%s%s\n", fence->str, text, fence->str);
}

void render_markdown(const document *doc, GString *out)
{
    static const char *const openings[] = {[PART_HEADLINE] = "### ",
                                           [PART_HEADING] = "#### ",
                                           [PART_PARAGRAPH] = "",
                                           [PART_ITEM] = "- ",
                                           [PART_DETAIL] = "  - "};
    bool in_list = false;
    for (size_t i = 0; i < doc->parts->len; i++) {
        const doc_part *part = doc->parts->pdata[i];
        bool listed = part->kind == PART_ITEM || part->kind == PART_DETAIL;
        if (i && !(listed && in_list))
            g_string_append_c(out, '\n');
        in_list = listed;
        if (part->kind == PART_TABLE) {
            write_table(out, &part->table);
        } else if (part->kind == PART_VERBATIM) {
            write_verbatim(out, part->text);
        } else if (part->kind != PART_FIGURE) {
            g_string_append(out, openings[part->kind]);
            if (part->label)
                g_string_append_printf(out, "**%s:** ", part->label);
            write_prose(out, part->text);
        }
    }
}
