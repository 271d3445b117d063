/* Kernel names, as short as their table needs them. */
#include "show/reports/kernels.h"

#include "show/document/layout.h"
#include "show/reports/short_names.h"

static void keep_parameters(document *doc, GHashTable *shown, size_t width)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, shown);
    for (char *name = NULL; g_hash_table_iter_next(&each, (void **)&name, NULL);) {
        const char *signature = name + (g_str_has_prefix(name, "void ") ? strlen("void ") : 0);
        if (strnlen(signature, width + 1) <= width)
            g_hash_table_iter_replace(&each, (void *)doc_text(doc, "%s", signature));
    }
}

GHashTable *shorten_names(document *doc, doc_table *table, const GPtrArray *others, bool parameters)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    size_t rows = table ? table->tones->len : 0;
    for (size_t row = 1; row < rows; row++)
        g_ptr_array_add(names, (void *)table_at(table, row, table->names)->text);
    if (others)
        g_ptr_array_extend(names, (GPtrArray *)others, NULL, NULL);
    size_t width =
        table && doc->width ? room_for_names(table, doc->width, WIDEST_NAME) : WIDEST_NAME;
    GHashTable *shown = shorten_all(doc, names, (glong)width);
    if (parameters)
        keep_parameters(doc, shown, width);
    for (size_t row = 1; row < rows; row++)
        table_at(table, row, table->names)->text =
            g_hash_table_lookup(shown, names->pdata[row - 1]);
    return shown;
}

const char *phrase_kernel(document *doc, const char *demangled)
{
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, (void *)demangled);
    g_autoptr(GHashTable) shown = shorten_names(doc, NULL, one, true);
    return g_hash_table_lookup(shown, demangled);
}
