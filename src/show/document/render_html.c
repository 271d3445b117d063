/* One page that needs nothing else: no scripts, no links. */
#include "show/document/document.h"

extern const unsigned char report_page_css[];

static const char *const tone_classes[] = {"", "good", "bad", "marked"};

static void escape(GString *out, const char *text)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append(out, escaped);
}

void render_html_prose(const char *text, GString *out)
{
    g_auto(GStrv) pieces = g_strsplit(text, "`", -1);
    for (size_t i = 0; pieces[i]; i++) {
        bool code = i % 2 && pieces[i + 1];
        g_string_append(out, code ? "<code>" : i % 2 ? "`" : "");
        escape(out, pieces[i]);
        g_string_append(out, code ? "</code>" : "");
    }
}

static void write_table(GString *out, const doc_table *table)
{
    g_string_append(out, "<div class=\"scroll\"><table>\n");
    for (size_t row = 0; row < table->tones->len; row++) {
        const char *tag = row ? "td" : "th";
        g_string_append_printf(out, "<tr class=\"%s\">",
                               tone_classes[g_array_index(table->tones, doc_tone, row)]);
        for (size_t column = 0; column < table->columns; column++) {
            const doc_cell *cell = table_at(table, row, column);
            g_string_append_printf(out, "<%s%s>", tag,
                                   table->alignment[column] == 'r' ? " class=\"r\"" : "");
            if (cell->text)
                escape(out, cell->text);
            else
                g_string_append_printf(out,
                                       "<span class=\"bar\"><b style=\"width:%.1f%%\"></b>"
                                       "<i style=\"width:%.1f%%\"></i></span>",
                                       100 * cell->used, 100 * cell->lost);
            g_string_append_printf(out, "</%s>", tag);
        }
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</table></div>\n");
}

void render_html_part(const doc_part *part, GString *out)
{
    static const char *const tags[] = {[PART_HEADLINE] = "h1",
                                       [PART_HEADING] = "h2",
                                       [PART_PARAGRAPH] = "p",
                                       [PART_ITEM] = "p",
                                       [PART_DETAIL] = "p"};
    if (part->kind == PART_TABLE) {
        write_table(out, &part->table);
    } else if (part->kind == PART_VERBATIM) {
        g_string_append(out, "<pre>");
        escape(out, part->text);
        g_string_append(out, "</pre>\n");
    } else if (part->kind == PART_FIGURE) {
        g_string_append_printf(out, "<figure>%s<figcaption>", part->text);
        escape(out, part->label);
        g_string_append(out, "</figcaption></figure>\n");
    } else {
        g_string_append_printf(out, "<%s class=\"%s\">", tags[part->kind],
                               part->kind == PART_ITEM     ? "item"
                               : part->kind == PART_DETAIL ? "detail"
                                                           : tone_classes[part->tone]);
        if (part->label && part->kind == PART_ITEM)
            g_string_append_printf(out, "<span class=\"label\">%s</span> ", part->label);
        else if (part->label)
            g_string_append_printf(out, "<b>%s:</b> ", part->label);
        render_html_prose(part->text, out);
        g_string_append_printf(out, "</%s>\n", tags[part->kind]);
    }
}

void render_html(const document *doc, GString *out)
{
    const doc_part *headline = doc->parts->pdata[0];
    g_string_append(
        out, "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
             "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n<title>");
    escape(out, headline->text);
    g_string_append_printf(out, "</title>\n<style>\n%s</style></head><body>\n",
                           (const char *)report_page_css);
    for (size_t i = 0; i < doc->parts->len; i++)
        render_html_part(doc->parts->pdata[i], out);
    g_string_append(out, "</body></html>\n");
}
