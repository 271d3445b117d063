#include "show/document/document.h"

#include "support/arena.h"

#include <math.h>

static void part_free(gpointer data)
{
    doc_part *part = data;
    if (part->kind == PART_TABLE) {
        g_array_unref(part->table.cells);
        g_array_unref(part->table.tones);
    }
    g_free(part);
}

document *doc_new(report_format format)
{
    document *doc = g_new(document, 1);
    *doc = (document){format, g_ptr_array_new_with_free_func(part_free), arena_new(), 0};
    return doc;
}

void doc_free(document *doc)
{
    if (!doc)
        return;
    g_ptr_array_unref(doc->parts);
    g_ptr_array_unref(doc->texts);
    g_free(doc);
}

/* Names come from users' files, and must not steer a terminal or break a table. */
static const char *keep_line(GPtrArray *texts, char *given)
{
    char *text =
        g_utf8_validate(given, -1, NULL) ? g_steal_pointer(&given) : g_utf8_make_valid(given, -1);
    g_free(given);
    for (char *c = text; *c; c++) {
        if ((guchar)c[0] == 0xc2 && (guchar)c[1] < 0xa0)
            c[0] = c[1] = ' ';
        if (g_ascii_iscntrl(*c))
            *c = ' ';
    }
    return arena_keep(texts, text);
}

/* A library's table has a million cells, and vasprintf is slow to start. */
G_GNUC_PRINTF(1, 0) static char *format_text(const char *format, va_list arguments)
{
    return strcmp(format, "%s") == 0 ? g_strdup(va_arg(arguments, const char *))
                                     : g_strdup_vprintf(format, arguments);
}

const char *doc_text(document *doc, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = keep_line(doc->texts, format_text(format, arguments));
    va_end(arguments);
    return text;
}

doc_part *doc_add(document *doc, part_kind kind, const char *label, const char *text)
{
    doc_part *part = g_new(doc_part, 1);
    *part = (doc_part){.kind = kind, .label = label, .text = text};
    g_ptr_array_add(doc->parts, part);
    return part;
}

void doc_move_up(document *doc, size_t from, size_t to)
{
    for (void **parts = doc->parts->pdata; from < doc->parts->len; from++, to++) {
        void *moved = parts[from];
        memmove(parts + to + 1, parts + to, (from - to) * sizeof *parts);
        parts[to] = moved;
    }
}

void doc_verbatim(document *doc, GString *content)
{
    doc_add(doc, PART_VERBATIM, NULL, arena_keep(doc->texts, g_string_free(content, FALSE)));
}

void doc_figure(document *doc, const char *caption, GString *content)
{
    doc_add(doc, PART_FIGURE, caption, arena_keep(doc->texts, g_string_free(content, FALSE)));
}

static void add_cell(doc_table *table, doc_cell cell)
{
    g_array_append_val(table->cells, cell);
    g_array_set_size(table->tones, (guint)((table->cells->len - 1) / table->columns + 1));
}

doc_table *doc_new_table(document *doc, const char *alignment, const char *header)
{
    doc_table *table = &doc_add(doc, PART_TABLE, NULL, NULL)->table;
    *table = (doc_table){g_array_new(FALSE, FALSE, sizeof(doc_cell)),
                         g_array_new(FALSE, TRUE, sizeof(doc_tone)), alignment, strlen(alignment),
                         .texts = doc->texts};
    g_auto(GStrv) names = g_strsplit(header, "|", -1);
    for (char **name = names; *name; name++) {
        const char *brief = strchr(*name, '~');
        table_cell(table, "%.*s", (int)strcspn(*name, "~"), *name);
        table_briefly(table, brief ? doc_text(doc, "%s", brief + 1) : NULL);
    }
    return table;
}

void table_cell(doc_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add_cell(table, (doc_cell){.text = keep_line(table->texts, format_text(format, arguments))});
    va_end(arguments);
}

void table_briefly(doc_table *table, const char *text)
{
    g_array_index(table->cells, doc_cell, table->cells->len - 1).brief = text;
}

void table_name(doc_table *table, const char *name)
{
    table->has_names = true;
    table->names = table->cells->len % table->columns;
    add_cell(table, (doc_cell){.text = name});
}

void table_bar(doc_table *table, double used, double lost)
{
    used = CLAMP(used, 0, 1);
    add_cell(table, (doc_cell){.used = used, .lost = CLAMP(lost, 0, 1 - used)});
}

void table_tone(doc_table *table, doc_tone tone)
{
    g_array_index(table->tones, doc_tone, table->tones->len - 1) = tone;
}

void bar_as_text(const doc_cell *cell, char text[BAR_WIDTH + 3])
{
    long used = MAX(lround(cell->used * BAR_WIDTH), cell->used > 0);
    long taken = lround((cell->used + cell->lost) * BAR_WIDTH);
    text[0] = '[';
    for (long i = 0; i < BAR_WIDTH; i++)
        text[i + 1] = (char)(i < used ? '#' : i < taken ? '+' : '.');
    g_strlcpy(text + BAR_WIDTH + 1, "]", 2);
}

void doc_findings(document *doc, const char *heading, const occplan_findings *findings)
{
    const occplan_finding *finding = NULL;
    for (size_t i = 0; (finding = occplan_findings_at(findings, i)); i++) {
        if (i == 0 && heading)
            doc_heading(doc, "%s", heading);
        doc_item(doc, occplan_confidence_name(finding->confidence), "%s", finding->message);
        const char *const details[][2] = {{"Error", finding->cuda_error},
                                          {"Evidence", finding->evidence},
                                          {"To settle it", finding->experiment},
                                          {"Fix", finding->fix}};
        for (size_t d = 0; d < G_N_ELEMENTS(details); d++)
            if (details[d][1])
                doc_add(doc, PART_DETAIL, details[d][0], doc_text(doc, "%s", details[d][1]));
    }
}
