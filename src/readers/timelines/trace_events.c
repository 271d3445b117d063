/* Traces run to gigabytes, so no event is ever built as a tree. */
#include "readers/timelines/trace_events.h"

#include "readers/json_stream.h"
#include "support/text.h"

/* How far inside one of the two lists a value is. */
typedef enum {
    IN_TOP = -1,
    IN_LIST,
    IN_ELEMENT,
    IN_ARGUMENTS,
    IN_DIMS
} level;

#define KEY(text, where, key)                                                                      \
    {                                                                                              \
        text, sizeof(text) - 1, where, key                                                         \
    }
static const struct {
    const char *text;
    size_t length;
    level where;
    trace_key key;
} keys[] = {
    KEY("name", IN_ELEMENT, KEY_NAME),
    KEY("cat", IN_ELEMENT, KEY_CATEGORY),
    KEY("ph", IN_ELEMENT, KEY_PHASE),
    KEY("pid", IN_ELEMENT, KEY_PROCESS),
    KEY("tid", IN_ELEMENT, KEY_THREAD),
    KEY("ts", IN_ELEMENT, KEY_START),
    KEY("dur", IN_ELEMENT, KEY_DURATION),
    KEY("args", IN_ELEMENT, KEY_ARGUMENTS),
    KEY("correlation", IN_ARGUMENTS, KEY_CORRELATION),
    KEY("Input Dims", IN_ARGUMENTS, KEY_SHAPES),
    KEY("Input dims", IN_ARGUMENTS, KEY_SHAPES),
    KEY("grid", IN_ARGUMENTS, KEY_GRID),
    KEY("block", IN_ARGUMENTS, KEY_BLOCK),
    KEY("device", IN_ARGUMENTS, KEY_DEVICE),
    KEY("registers per thread", IN_ARGUMENTS, KEY_REGS),
    KEY("shared memory", IN_ARGUMENTS, KEY_SMEM),
    KEY("name", IN_ARGUMENTS, KEY_SCOPE),
    KEY("hlo_op", IN_ARGUMENTS, KEY_HLO_OP),
    KEY("correlation_id", IN_ARGUMENTS, KEY_CORRELATION),
    KEY("device_id", IN_ARGUMENTS, KEY_CALLED_DEVICE),
    KEY("kernel_details", IN_ARGUMENTS, KEY_KERNEL_DETAILS),
    KEY("memcpy_details", IN_ARGUMENTS, KEY_COPY_DETAILS),
    KEY("memset_details", IN_ARGUMENTS, KEY_COPY_DETAILS),
    KEY("id", IN_ELEMENT, KEY_ID),
    KEY("computeMajor", IN_ELEMENT, KEY_MAJOR),
    KEY("computeMinor", IN_ELEMENT, KEY_MINOR),
    KEY("numSms", IN_ELEMENT, KEY_SMS),
    KEY("warpSize", IN_ELEMENT, KEY_WARP_SIZE),
    KEY("traceEvents", IN_TOP, KEY_EVENTS),
    KEY("deviceProperties", IN_TOP, KEY_DEVICES),
};

enum {
    MOST_DEPTH = 200,
    LONGEST_LIST = 1000, /* in characters */
    LONGEST_METADATA = 1 << 16
};

typedef struct {
    json_reading reading;
    trace_contents contents;
    int depth, list_depth;         /* the latter is 0 outside both lists */
    trace_key list, path[IN_DIMS]; /* the latest key at each level */
    size_t index;
    trace_element element;
    bool has_events;
} trace;

static level level_of(const trace *t)
{
    return t->list_depth ? t->depth - t->list_depth : t->depth == 1 ? IN_TOP : MOST_DEPTH;
}

static int end_element(trace *t)
{
    occplan_error *error = t->reading.error;
    t->reading.status = t->list == KEY_DEVICES
                            ? occplan_take_device(&t->contents, &t->element, t->index, error)
                            : occplan_take_event(&t->contents, &t->element, error);
    if (t->reading.status != OCCPLAN_OK)
        occplan_error_prefix(error, "%s[%zu]",
                             t->list == KEY_DEVICES ? "deviceProperties" : "traceEvents", t->index);
    t->index++;
    return t->reading.status == OCCPLAN_OK;
}

/* The text that the present value belongs to; or NULL. Only sizes come in lists. */
static GString *place_of_value(trace *t)
{
    level where = level_of(t);
    if (where < IN_ELEMENT || !t->list_depth ||
        (where > IN_ELEMENT && t->path[IN_ELEMENT] != KEY_ARGUMENTS))
        return NULL;
    trace_key key = t->path[MIN(where, IN_ARGUMENTS)];
    if (key < KEY_GRID || (where >= IN_DIMS) != (key <= KEY_SHAPES))
        return NULL;
    GString *text = t->element.texts[key];
    if (where < IN_DIMS || !(t->element.given >> key & 1))
        g_string_truncate(text, 0);
    t->element.given |= 1U << key;
    return text->len < LONGEST_LIST ? text : NULL;
}

static bool ends_in_a_size(const GString *text)
{
    return text && text->len && text->str[text->len - 1] != ',';
}

static int on_value(void *data, const char *text, size_t length)
{
    GString *place = place_of_value(data);
    if (ends_in_a_size(place))
        g_string_append_c(place, 'x');
    if (place)
        g_string_append_len(place, text, (gssize)length);
    return true;
}

static int on_string(void *data, const unsigned char *text, size_t length)
{
    return on_value(data, (const char *)text, length);
}

static int on_key(void *data, const unsigned char *text, size_t length)
{
    trace *t = data;
    level where = level_of(t);
    trace_key key = KEY_OTHER;
    t->reading.advanced = true;
    for (size_t i = 0; i < G_N_ELEMENTS(keys) && !key; i++)
        if (keys[i].length == length && keys[i].where == where &&
            memcmp(keys[i].text, text, length) == 0)
            key = keys[i].key;
    if (where == IN_TOP)
        t->list = key;
    else if (where < IN_DIMS)
        t->path[where] = key;
    return true;
}

static int go_deeper(void *data)
{
    trace *t = data;
    if (++t->depth > MOST_DEPTH)
        t->reading.status =
            BAD_INPUT(t->reading.error, "the JSON is nested more than %d deep", MOST_DEPTH);
    level where = level_of(t);
    if (where == IN_ELEMENT)
        t->element.given = 0;
    if (where == IN_ELEMENT || where == IN_ARGUMENTS)
        t->path[where] = KEY_OTHER;
    return t->reading.status == OCCPLAN_OK;
}

/* A trace may also be the bare list of its events. */
static int on_array(void *data)
{
    trace *t = data;
    t->list = t->depth ? t->list : KEY_EVENTS;
    if (!t->list_depth && t->depth <= 1 && t->list) {
        t->list_depth = t->depth + 1;
        t->index = 0;
        t->has_events |= t->list == KEY_EVENTS;
    }
    return go_deeper(t);
}

static int on_close(void *data)
{
    trace *t = data;
    level where = level_of(t);
    GString *sizes = where >= IN_DIMS ? place_of_value(t) : NULL;
    if (ends_in_a_size(sizes))
        g_string_append_c(sizes, ',');
    t->reading.advanced = true;
    t->depth--;
    if (where == IN_LIST)
        t->list_depth = 0;
    return where != IN_ELEMENT || end_element(t);
}

static bool is_trace(bytes input)
{
    static const char *const signs[] = {"\"traceEvents\"", "\"deviceProperties\"",
                                        "\"distributedInfo\""};
    g_autofree char *head = occplan_decode_head(input.data, input.length);
    g_strchug(head);
    for (size_t i = 0; *head == '{' && i < G_N_ELEMENTS(signs); i++)
        if (strstr(head, signs[i]) ||
            memmem(input.data, MIN(input.length, LONGEST_METADATA), signs[i], strlen(signs[i])))
            return true;
    return *head == '[' && head[1 + strspn(head + 1, " \t\r\n")] == '{' && strstr(head, "\"ph\"");
}

static bool is_in_a_function_name(const trace *t)
{
    return level_of(t) == IN_ELEMENT && t->path[IN_ELEMENT] == KEY_NAME &&
           g_str_equal(text_of(&t->element, KEY_CATEGORY), "python_function");
}

static void trace_clear(trace *t)
{
    for (trace_key key = 0; key < KEY_COUNT; key++)
        g_string_free(t->element.texts[key], TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trace, trace_clear)

static occplan_status read_trace(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    static const yajl_callbacks callbacks = {NULL,     NULL,      NULL,      NULL,
                                             on_value, on_string, go_deeper, on_key,
                                             on_close, on_array,  on_close};
    g_autoptr(tally) launches = occplan_tally_new(kernels, "torch");
    g_autoptr(GHashTable) devices = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_auto(trace)
        t = {.reading.error = error, .contents = {kernels, launches, .xla_devices = devices}};
    for (trace_key key = 0; key < KEY_COUNT; key++)
        t.element.texts[key] = g_string_new(NULL);
    occplan_tally_keep_times(launches);
    occplan_status status = occplan_json_feed(kernels->path, input, &callbacks, &t.reading);
    if (status == OCCPLAN_BAD_INPUT && t.reading.broken && is_in_a_function_name(&t))
        occplan_error_prefix(error, "PyTorch left a quote in a Python function's name unescaped; "
                                    "delete it, or record without with_stack");
    TRY(status);
    if (!t.has_events)
        return BAD_INPUT(error, "is no profiler trace: it has no list of traceEvents");
    return occplan_finish_trace(&t.contents, error);
}

const kernel_format occplan_torch_format = {"a trace of PyTorch or JAX", is_trace, read_trace};
