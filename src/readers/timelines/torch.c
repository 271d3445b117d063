/* PyTorch's profiler traces. They run to gigabytes, so no event is ever built as a tree. */
#include "advice/findings.h"
#include "readers/json_stream.h"
#include "readers/timelines/tally.h"
#include "support/text.h"

typedef enum {
    KEY_OTHER,
    KEY_EVENTS,
    KEY_DEVICES,
    KEY_NAME,
    KEY_CATEGORY,
    KEY_PHASE,
    KEY_ARGUMENTS,
    KEY_GRID,
    KEY_BLOCK,
    KEY_DURATION, /* from here on, each is a number */
    KEY_DEVICE,
    KEY_REGS,
    KEY_SMEM,
    KEY_ID,
    KEY_MAJOR,
    KEY_MINOR,
    KEY_SMS,
    KEY_WARP_SIZE,
    KEY_COUNT
} known_key;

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
    known_key key;
} keys[] = {
    KEY("name", IN_ELEMENT, KEY_NAME),
    KEY("cat", IN_ELEMENT, KEY_CATEGORY),
    KEY("ph", IN_ELEMENT, KEY_PHASE),
    KEY("dur", IN_ELEMENT, KEY_DURATION),
    KEY("args", IN_ELEMENT, KEY_ARGUMENTS),
    KEY("grid", IN_ARGUMENTS, KEY_GRID),
    KEY("block", IN_ARGUMENTS, KEY_BLOCK),
    KEY("device", IN_ARGUMENTS, KEY_DEVICE),
    KEY("registers per thread", IN_ARGUMENTS, KEY_REGS),
    KEY("shared memory", IN_ARGUMENTS, KEY_SMEM),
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
    LONGEST_NUMBER = 39
};

/* An event or a device. Numbers stay text until it proves to be wanted. */
typedef struct {
    bool is_kernel, is_span;
    size_t axes[2]; /* of the grid and the block */
    char dims[2][3][LONGEST_NUMBER + 1];
    char numbers[KEY_COUNT - KEY_DURATION][LONGEST_NUMBER + 1];
} element;

typedef struct {
    json_reading reading;
    occplan_kernels *kernels;
    tally *tally;
    int depth, list_depth;         /* the latter is 0 outside both lists */
    known_key list, path[IN_DIMS]; /* the latest key at each level */
    size_t index;
    element element;
    GString *name;
    bool has_events;
    size_t launches, sized;
} trace;

static level level_of(const trace *t)
{
    return t->list_depth ? t->depth - t->list_depth : t->depth == 1 ? IN_TOP : MOST_DEPTH;
}

static occplan_status figure(const char *text, const char *name, double *value,
                             occplan_error *error)
{
    char *end = NULL;
    *value = *text ? g_ascii_strtod(text, &end) : -1;
    if (*text && (*end || !(*value >= 0 && *value <= 1e15)))
        return BAD_INPUT(error, "%s: '%s' is not a figure that a launch can have", name, text);
    return OCCPLAN_OK;
}

static occplan_status count(const char *text, const char *name, int64_t *value,
                            occplan_error *error)
{
    double real = 0;
    TRY(figure(text, name, &real, error));
    *value = (int64_t)real;
    return OCCPLAN_OK;
}

#define NUMBER(e, key) (e)->numbers[(key)-KEY_DURATION]

static occplan_status add_launch(trace *t, occplan_error *error)
{
    const element *e = &t->element;
    launch_figures f = LAUNCH_FIGURES_INIT;
    double microseconds = 0;
    if (t->name->len > READER_LONGEST_NAME)
        return BAD_INPUT(error, "name: is past the limit of %d bytes", READER_LONGEST_NAME);
    f.symbol = occplan_kernels_keep(t->kernels, t->name->str);
    for (size_t axis = 0; axis < 3; axis++) {
        TRY(count(axis < e->axes[0] ? e->dims[0][axis]
                  : e->axes[0]      ? "1"
                                    : "0",
                  "grid", &f.grid[axis], error));
        TRY(count(axis < e->axes[1] ? e->dims[1][axis]
                  : e->axes[1]      ? "1"
                                    : "0",
                  "block", &f.threads[axis], error));
    }
    TRY(count(NUMBER(e, KEY_DEVICE), "device", &f.device, error));
    TRY(count(NUMBER(e, KEY_REGS), "registers per thread", &f.regs, error));
    TRY(count(NUMBER(e, KEY_SMEM), "shared memory", &f.smem, error));
    TRY(figure(NUMBER(e, KEY_DURATION), "dur", &microseconds, error));
    t->launches++;
    t->sized += f.threads[0] > 0;
    return occplan_tally_add(t->tally, &f, 1, microseconds >= 0, MAX(microseconds, 0) * 1e3, error);
}

static occplan_status add_device(trace *t, occplan_error *error)
{
    const element *e = &t->element;
    recorded_gpu gpu = {
        .name = t->name->len ? occplan_kernels_text(t->kernels, "%.200s", t->name->str) : NULL};
    int64_t id = 0;
    int64_t warp_size = 0;
    TRY(count(NUMBER(e, KEY_ID), "id", &id, error));
    TRY(count(NUMBER(e, KEY_MAJOR), "computeMajor", &gpu.major, error));
    TRY(count(NUMBER(e, KEY_MINOR), "computeMinor", &gpu.minor, error));
    TRY(count(NUMBER(e, KEY_SMS), "numSms", &gpu.sms, error));
    TRY(count(NUMBER(e, KEY_WARP_SIZE), "warpSize", &warp_size, error));
    /* AMD's GPUs have a "compute capability" too, such as 9.0. */
    if (warp_size > 32 || g_str_has_prefix(t->name->str, "AMD"))
        return BAD_INPUT(error, "%s is not an NVIDIA GPU", gpu.name ? gpu.name : "this");
    return occplan_tally_device(t->tally, id < 0 ? (int64_t)t->index : id, gpu, error);
}

static int end_element(trace *t)
{
    occplan_error *error = t->reading.error;
    if (t->list == KEY_DEVICES)
        t->reading.status = add_device(t, error);
    else if (t->element.is_kernel && t->element.is_span)
        t->reading.status = add_launch(t, error);
    if (t->reading.status != OCCPLAN_OK)
        occplan_error_prefix(error, "%s[%zu]",
                             t->list == KEY_DEVICES ? "deviceProperties" : "traceEvents", t->index);
    t->index++;
    return t->reading.status == OCCPLAN_OK;
}

static void keep_number(char *place, const char *text, size_t length)
{
    *(char *)mempcpy(place, text, MIN(length, LONGEST_NUMBER)) = '\0';
}

static int on_value(void *data, const char *text, size_t length)
{
    trace *t = data;
    element *e = &t->element;
    level where = level_of(t);
    if (where < IN_ELEMENT || where > IN_DIMS ||
        (where > IN_ELEMENT && t->path[IN_ELEMENT] != KEY_ARGUMENTS))
        return true;
    known_key key = t->path[MIN(where, IN_ARGUMENTS)];
    size_t side = key == KEY_BLOCK;
    if (where == IN_DIMS) {
        if ((key == KEY_GRID || key == KEY_BLOCK) && e->axes[side] < 3)
            keep_number(e->dims[side][e->axes[side]++], text, length);
    } else if (key >= KEY_DURATION) {
        keep_number(NUMBER(e, key), text, length);
    } else if (key == KEY_NAME) {
        g_string_append_len(g_string_truncate(t->name, 0), text, (gssize)length);
    } else if (key == KEY_CATEGORY) {
        e->is_kernel =
            length == strlen("kernel") && g_ascii_strncasecmp(text, "kernel", length) == 0;
    } else if (key == KEY_PHASE) {
        e->is_span = length == 1 && g_ascii_toupper(*text) == 'X';
    }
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
    known_key key = KEY_OTHER;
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
    if (where == IN_ELEMENT) {
        t->element = (element){.is_span = true};
        g_string_truncate(t->name, 0);
    }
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
        if (strstr(head, signs[i]))
            return true;
    return *head == '[' && head[1 + strspn(head + 1, " \t\r\n")] == '{' && strstr(head, "\"ph\"");
}

static occplan_status read_trace(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    static const yajl_callbacks callbacks = {NULL,     NULL,      NULL,      NULL,
                                             on_value, on_string, go_deeper, on_key,
                                             on_close, on_array,  on_close};
    g_autoptr(tally) launches = occplan_tally_new(kernels, "torch");
    g_autoptr(GString) name = g_string_new(NULL);
    trace t = {.reading.error = error, .kernels = kernels, .tally = launches, .name = name};
    TRY(occplan_json_feed(kernels->path, input, &callbacks, &t.reading));
    if (!t.has_events)
        return BAD_INPUT(error, "is no profiler trace: it has no list of traceEvents");
    if (!t.launches)
        return BAD_INPUT(error, "the trace has no kernels; profile with ProfilerActivity.CUDA");
    if (!t.sized)
        return BAD_INPUT(error, "the trace's kernels have no block sizes; expected one that "
                                "torch.profiler made on an NVIDIA GPU");
    occplan_tally_finish(launches);
    occplan_findings_add(kernels->findings, CODE_PARTLY_RECORDED, OCCPLAN_CERTAIN,
                         "PyTorch records no clusters, barriers, carve-out hints or local memory, "
                         "so a kernel that uses them may hold fewer blocks. Its one figure for "
                         "shared memory is taken as dynamic.")
        ->fix = "`occplan run` records all of these.";
    return OCCPLAN_OK;
}

const kernel_format occplan_torch_format = {"a PyTorch profiler trace", is_trace, read_trace};
