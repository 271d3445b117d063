#include "show/document/fragment.h"

#include "show/document/posting.h"

extern const unsigned char report_page_css[], report_fragment_css[];

enum {
    MOST_ROWS = 30,
    MOST_PARTS = 200
};

static void write_shortened(doc_part *part, GString *out)
{
    size_t rows = part->kind == PART_TABLE ? part->table.tones->len - 1 : 0;
    if (rows > MOST_ROWS) {
        g_array_set_size(part->table.tones, MOST_ROWS + 1);
        g_array_set_size(part->table.cells, (guint)((MOST_ROWS + 1) * part->table.columns));
    }
    render_html_part(part, out);
    if (rows > MOST_ROWS)
        g_string_append_printf(out, "<p>These are the first %d of %zu rows.</p>\n", MOST_ROWS,
                               rows);
}

/* The page's rules are nested, so they reach nothing outside; the class is tripled to outweigh a
 * notebook's own rules. The two other classes keep a $ from starting a formula. */
void render_html_fragment(document *doc, GString *out)
{
    hide_home_folders(doc);
    g_string_append_printf(out,
                           "<div class=\"occplan tex2jax_ignore mathjax_ignore\">"
                           "<style>.occplan.occplan.occplan {\n%s%s}</style>\n",
                           (const char *)report_fragment_css, (const char *)report_page_css);
    for (size_t i = 0; i < MIN(doc->parts->len, MOST_PARTS); i++)
        write_shortened(doc->parts->pdata[i], out);
    if (doc->parts->len > MOST_PARTS)
        g_string_append(out, "<p>The rest of the report is too long to show here.</p>\n");
    g_string_append(out, "</div>\n");
}
