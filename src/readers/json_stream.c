#include "readers/json_stream.h"

#include <errno.h>
#include <string.h>
#include <yajl/yajl_parse.h>

enum {
    MOST_DEPTH = 32,
    CHUNK = 1 << 16,
    ELEMENT_DEPTH = 2
};

typedef struct {
    const json_visitor *visitor;
    json_t *root;
    json_t *open[MOST_DEPTH]; /* NULL for one that is skipped */
    size_t depth;
    GString *key;
    char *list; /* whose elements are being handed over */
    size_t index;
    occplan_status status;
    occplan_error *error;
} builder;

static bool is_wanted(const builder *b)
{
    return !b->depth ||
           (b->open[b->depth - 1] && !(b->list && json_is_object(b->open[b->depth - 1]) &&
                                       g_strv_contains(b->visitor->skipped, b->key->str)));
}

static void attach(builder *b, json_t *value)
{
    if (!b->depth)
        b->root = value;
    else if (json_is_object(b->open[b->depth - 1]))
        json_object_set_new_nocheck(b->open[b->depth - 1], b->key->str, value);
    else
        json_array_append_new(b->open[b->depth - 1], value);
}

static int end_value(builder *b)
{
    if (!b->list || b->depth != ELEMENT_DEPTH)
        return true;
    json_t *list = b->open[ELEMENT_DEPTH - 1];
    b->status = b->visitor->element(b->visitor->data, b->list, json_array_get(list, 0), b->error);
    if (b->status != OCCPLAN_OK)
        occplan_error_prefix(b->error, "%s[%zu]", b->list, b->index);
    b->index++;
    json_array_clear(list);
    return b->status == OCCPLAN_OK;
}

#define ADD(data, value) (is_wanted(data) ? attach(data, value) : (void)0, end_value(data))

static int on_null(void *data)
{
    return ADD(data, json_null());
}

static int on_boolean(void *data, int value)
{
    return ADD(data, json_boolean(value));
}

static int on_integer(void *data, long long value)
{
    return ADD(data, json_integer(value));
}

static int on_real(void *data, double value)
{
    return ADD(data, json_real(value));
}

static int on_string(void *data, const unsigned char *text, size_t length)
{
    return ADD(data, json_stringn_nocheck((const char *)text, length));
}

static int on_key(void *data, const unsigned char *text, size_t length)
{
    g_string_append_len(g_string_truncate(((builder *)data)->key, 0), (const char *)text,
                        (gssize)length);
    return true;
}

static int open_container(builder *b, json_t *(*make)(void))
{
    if (b->depth == MOST_DEPTH) {
        b->status = BAD_INPUT(b->error, "the JSON is nested more than %d deep", MOST_DEPTH);
        return false;
    }
    json_t *container = is_wanted(b) ? make() : NULL;
    if (container)
        attach(b, container);
    if (b->depth == 1 && json_is_array(container) && json_is_object(b->root) &&
        g_strv_contains(b->visitor->lists, b->key->str)) {
        b->list = g_strdup(b->key->str);
        b->index = 0;
    }
    b->open[b->depth++] = container;
    return true;
}

static int on_object(void *data)
{
    return open_container(data, json_object);
}

static int on_array(void *data)
{
    return open_container(data, json_array);
}

static int on_close(void *data)
{
    builder *b = data;
    if (--b->depth < ELEMENT_DEPTH)
        g_clear_pointer(&b->list, g_free);
    return end_value(b);
}

static occplan_status feed(yajl_handle parser, FILE *stream, builder *b)
{
    unsigned char chunk[CHUNK];
    for (size_t done = 0, got = 0; (got = fread(chunk, 1, sizeof chunk, stream)); done += got) {
        yajl_status status = yajl_parse(parser, chunk, got);
        TRY(b->status);
        if (status != yajl_status_ok)
            return BAD_INPUT(b->error, "broken JSON near byte %zu",
                             done + yajl_get_bytes_consumed(parser));
    }
    if (ferror(stream))
        return FAIL(b->error, OCCPLAN_IO_ERROR, "%s", g_strerror(errno));
    if (yajl_complete_parse(parser) != yajl_status_ok)
        return BAD_INPUT(b->error, "the JSON is cut short");
    return json_is_object(b->root) ? OCCPLAN_OK
                                   : BAD_INPUT(b->error, "expected a JSON object at the top");
}

occplan_status occplan_json_stream(FILE *stream, const json_visitor *visitor, json_t **root,
                                   occplan_error *error)
{
    static const yajl_callbacks callbacks = {on_null,  on_boolean, on_integer, on_real,
                                             NULL,     on_string,  on_object,  on_key,
                                             on_close, on_array,   on_close};
    g_autoptr(GString) key = g_string_new(NULL);
    builder b = {.visitor = visitor, .key = key, .error = error};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &b);
    occplan_status status = feed(parser, stream, &b);
    yajl_free(parser);
    g_free(b.list);
    if (status == OCCPLAN_OK)
        *root = b.root;
    else
        json_decref(b.root);
    return status;
}
