#include "show/batch_rows.h"

#include "show/values/values.h"

#include <unistd.h>

typedef struct {
    json_writer json;
    json_list plans;
    GStrv keys;
} row_writer;

/* JSON drops a key that is not UTF-8, and keeps only one of two that are alike. */
static GStrv json_keys_for(const occplan_csv_row *header)
{
    GStrv keys = g_new0(char *, header->count + 1);
    g_autoptr(GHashTable) taken = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < header->count; i++) {
        g_autoptr(GString) key = g_string_new(NULL);
        g_autofree char *valid = g_utf8_make_valid(header->fields[i], -1);
        for (g_string_assign(key, valid); g_hash_table_contains(taken, key->str);)
            g_string_append_printf(key, "_%zu", i + 1);
        g_hash_table_add(taken, keys[i] = g_strdup(key->str));
    }
    return keys;
}

static void add_row(void *writer, const batch_row *row)
{
    row_writer *w = writer;
    json_next(&w->json, &w->plans);
    put_BatchRow(&w->json, &(json_row){row, w->keys});
}

occplan_status write_batch_json(FILE *out, const batch *rows)
{
    row_writer w = {json_begin(out, isatty(fileno(out))), .keys = json_keys_for(rows->header)};
    json_open(&w.json, rows);
    members_Versioned(&w.json, rows);
    json_key(&w.json, "plans");
    w.plans = json_open_list(&w.json, INT64_MAX);
    occplan_status status = rows->each_row(rows, add_row, &w);
    w.plans.count = (int64_t)(w.plans.index + 1);
    json_next(&w.json, &w.plans);
    json_close(&w.json);
    g_free(json_end(&w.json));
    g_strfreev(w.keys);
    return status;
}
