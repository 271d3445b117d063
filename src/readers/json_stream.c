#include "readers/json_stream.h"

#include "support/text.h"

enum {
    MOST_DEPTH = 32,
    CHUNK = 1 << 16,
    LONGEST_VALUE = 16 << 20,
    ELEMENT_DEPTH = 2
};

typedef struct {
    json_reading reading;
    const json_visitor *visitor;
    json_t *root;
    json_t *open[MOST_DEPTH]; /* NULL for one that is skipped */
    size_t depth;
    GString *key;
    char *list; /* whose elements are being handed over */
    size_t index;
} builder;

static bool is_wanted(const builder *b)
{
    return !b->depth ||
           (b->open[b->depth - 1] && !(b->list && json_is_object(b->open[b->depth - 1]) &&
                                       g_strv_contains(b->visitor->skipped, b->key->str)));
}

/* A value that went missing for want of memory would read as one that the file lacks. */
static bool attach(builder *b, json_t *value)
{
    json_t *parent = b->depth ? b->open[b->depth - 1] : NULL;
    int failed = !parent                  ? !(b->root = value)
                 : json_is_object(parent) ? json_object_set_new_nocheck(parent, b->key->str, value)
                                          : json_array_append_new(parent, value);
    if (failed)
        b->reading.status = OUT_OF_MEMORY(b->reading.error);
    return !failed;
}

static int end_value(builder *b)
{
    if (!b->list || b->depth != ELEMENT_DEPTH)
        return true;
    json_t *list = b->open[ELEMENT_DEPTH - 1];
    b->reading.status =
        b->visitor->element(b->visitor->data, b->list, json_array_get(list, 0), b->reading.error);
    if (b->reading.status != OCCPLAN_OK)
        occplan_error_prefix(b->reading.error, "%s[%zu]", b->list, b->index);
    b->index++;
    json_array_clear(list);
    return b->reading.status == OCCPLAN_OK;
}

#define ADD(data, value) ((!is_wanted(data) || attach(data, value)) && end_value(data))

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
    ((builder *)data)->reading.advanced = true;
    g_string_append_len(g_string_truncate(((builder *)data)->key, 0), (const char *)text,
                        (gssize)length);
    return true;
}

static int open_container(builder *b, json_t *(*make)(void))
{
    if (b->depth == MOST_DEPTH) {
        b->reading.status =
            BAD_INPUT(b->reading.error, "the JSON is nested more than %d deep", MOST_DEPTH);
        return false;
    }
    json_t *container = NULL;
    if (is_wanted(b) && !attach(b, container = make()))
        return false;
    if (b->depth == 1 && json_is_array(container) && json_is_object(b->root) &&
        g_strv_contains(b->visitor->lists, b->key->str)) {
        b->list = g_strdup(b->key->str);
        b->index = 0;
        if (b->visitor->before_list)
            b->reading.status = b->visitor->before_list(b->root, b->reading.error);
    }
    b->open[b->depth++] = container;
    return b->reading.status == OCCPLAN_OK;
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
    b->reading.advanced = true;
    if (--b->depth < ELEMENT_DEPTH)
        g_clear_pointer(&b->list, g_free);
    return end_value(b);
}

/* YAJL does not look at what its allocator gives, and GLib's at least says why it stops. */
static void *reallocate(G_GNUC_UNUSED void *context, void *block, size_t size)
{
    return g_realloc(block, size);
}

static void *allocate(void *context, size_t size)
{
    return reallocate(context, NULL, size);
}

static void release(G_GNUC_UNUSED void *context, void *block)
{
    g_free(block);
}

static size_t count_line_ends(const unsigned char *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == '\n';
    return count;
}

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(yajl_handle, yajl_free, NULL)

occplan_status occplan_json_feed(const char *path, bytes input, const yajl_callbacks *callbacks,
                                 json_reading *reading)
{
    g_autoptr(input_stream) stream = NULL;
    TRY(occplan_stream_open(path, input, &stream, reading->error));
    g_auto(yajl_handle) parser =
        yajl_alloc(callbacks, &(yajl_alloc_funcs){allocate, reallocate, release, NULL}, reading);
    /* Names are mended where they are kept. */
    yajl_config(parser, yajl_dont_validate_strings, 1);
    unsigned char chunk[CHUNK];
    size_t done = 0;
    size_t line = 1;
    for (size_t got = CHUNK, stalled = 0; got == CHUNK; done += got) {
        TRY(occplan_stream_read(stream, chunk, CHUNK, &got, reading->error));
        size_t mark = !done && starts_with((bytes){chunk, got}, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
        reading->advanced = false;
        yajl_status status = yajl_parse(parser, chunk + mark, got - mark);
        TRY(reading->status);
        size_t used = status == yajl_status_ok ? got : mark + yajl_get_bytes_consumed(parser);
        line += count_line_ends(chunk, MIN(used, got));
        if ((reading->broken = status != yajl_status_ok))
            return BAD_INPUT(reading->error, "broken JSON near byte %zu, in line %zu", done + used,
                             line);
        stalled = reading->advanced ? 0 : stalled + got;
        if (stalled > LONGEST_VALUE)
            return BAD_INPUT(reading->error,
                             "the JSON value before byte %zu is past the limit of %d MiB", done,
                             LONGEST_VALUE >> 20);
    }
    if (yajl_complete_parse(parser) != yajl_status_ok)
        return BAD_INPUT(reading->error, "the JSON is cut short after %zu bytes", done);
    return OCCPLAN_OK;
}

occplan_status occplan_json_stream(const char *path, bytes input, const json_visitor *visitor,
                                   json_t **root, occplan_error *error)
{
    static const yajl_callbacks callbacks = {on_null,  on_boolean, on_integer, on_real,
                                             NULL,     on_string,  on_object,  on_key,
                                             on_close, on_array,   on_close};
    g_autoptr(GString) key = g_string_new(NULL);
    builder b = {.reading.error = error, .visitor = visitor, .key = key};
    occplan_status status = occplan_json_feed(path, input, &callbacks, &b.reading);
    g_free(b.list);
    g_autoptr(json_t) built = b.root;
    TRY(status);
    if (!json_is_object(built))
        return BAD_INPUT(error, "expected a JSON object at the top");
    *root = g_steal_pointer(&built);
    return OCCPLAN_OK;
}
