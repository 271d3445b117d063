#include "show/values/values.h"

#include "show/document/posting.h"

#include <math.h>
#include <yajl/yajl_gen.h>

enum {
    FLUSH_BYTES = 1 << 16,
    MOST_SHARED = 1 << 15,
    ROWS_DEPTH = 1
};

/* yajl hands over each quote and comma alone, and GLib's own append is slow to start. */
static void append(void *string, const char *more, size_t length)
{
    GString *text = string;
    if (text->len + length >= text->allocated_len) {
        g_string_append_len(text, more, (gssize)length);
        return;
    }
    memcpy(text->str + text->len, more, length);
    text->str[text->len += length] = '\0';
}

json_writer json_begin(FILE *out, bool ascii)
{
    json_writer w = {yajl_gen_alloc(NULL), g_string_sized_new(2048), out, ascii, 0, NULL};
    yajl_gen_config(w.generator, yajl_gen_print_callback, append, w.text);
    return w;
}

static void flush(json_writer *w, size_t least)
{
    if (!w->out || w->text->len < least)
        return;
    disarm_json(w->text);
    fwrite(w->text->str, 1, w->text->len, w->out);
    g_string_truncate(w->text, 0);
}

char *json_end(json_writer *w)
{
    g_string_append_c(w->text, '\n');
    flush(w, 0);
    yajl_gen_free(w->generator);
    g_clear_pointer(&w->shared, g_hash_table_unref);
    return g_string_free(w->text, FALSE);
}

/* yajl takes any text for a number. */
static void put_json(json_writer *w, const char *json)
{
    yajl_gen_number(w->generator, json, strlen(json));
}

bool json_open(json_writer *w, const void *present)
{
    w->depth += present != NULL;
    (present ? yajl_gen_map_open : yajl_gen_null)(w->generator);
    return present;
}

void json_close(json_writer *w)
{
    w->depth--;
    yajl_gen_map_close(w->generator);
}

void json_key(json_writer *w, const char *key)
{
    yajl_gen_string(w->generator, (const unsigned char *)key, strlen(key));
}

json_list json_open_list(json_writer *w, int64_t count)
{
    (count < 0 ? yajl_gen_null : yajl_gen_array_open)(w->generator);
    return (json_list){count, SIZE_MAX, 0};
}

bool json_next(json_writer *w, json_list *list)
{
    if (++list->index && w->depth == ROWS_DEPTH) {
        g_string_insert_c(w->text, (gssize)list->start + (list->index > 1), '\n');
        flush(w, FLUSH_BYTES);
    }
    list->start = w->text->len;
    if ((int64_t)list->index == list->count)
        yajl_gen_array_close(w->generator);
    return (int64_t)list->index < list->count;
}

void json_tree(json_writer *w, json_t *tree)
{
    g_autofree char *json =
        json_dumps(tree, JSON_COMPACT | JSON_ENCODE_ANY | (w->ascii ? JSON_ENSURE_ASCII : 0));
    put_json(w, json);
    json_decref(tree);
}

bool json_recall(json_writer *w, const void *identity)
{
    const char *members = w->shared ? g_hash_table_lookup(w->shared, identity) : NULL;
    if (members)
        g_string_append(w->text, members);
    return members;
}

void json_remember(json_writer *w, const void *identity, size_t start)
{
    w->shared = w->shared ? w->shared : g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (g_hash_table_size(w->shared) == MOST_SHARED)
        g_hash_table_remove_all(w->shared);
    g_hash_table_insert(w->shared, (void *)identity, g_strdup(w->text->str + start));
}

void put_text(json_writer *w, const char *v)
{
    if (!v)
        yajl_gen_null(w->generator);
    else if (g_str_is_ascii(v))
        json_key(w, v);
    else
        json_tree(w, occplan_json_string(v));
}

void put_flag(json_writer *w, bool v)
{
    yajl_gen_bool(w->generator, v);
}

void put_count(json_writer *w, int64_t v)
{
    if (v < 0)
        yajl_gen_null(w->generator);
    else
        yajl_gen_integer(w->generator, v);
}

/* yajl's own would follow the locale of a Python program. */
void put_real(json_writer *w, double v)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    if (!strpbrk(g_ascii_dtostr(text, sizeof text, v), ".e"))
        g_strlcat(text, ".0", sizeof text);
    put_json(w, isfinite(v) ? text : "null");
}

void put_amount(json_writer *w, double v)
{
    put_real(w, v < 0 ? NAN : v);
}

double rounded(double measured)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return positive(g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.6g", measured), NULL));
}
