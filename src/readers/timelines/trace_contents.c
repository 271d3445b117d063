/* What the events of PyTorch's and JAX's traces mean. */
#include "advice/findings.h"
#include "readers/timelines/trace_events.h"

#include <math.h>

enum {
    LONGEST_HOST_TEXT = 400,
    MOST_DETAILS = 32
};

static const double MOST_MICROSECONDS = 2e15;

/* -1 for an empty text. */
static occplan_status figure(const char *text, const char *name, double *value,
                             occplan_error *error)
{
    char *end = NULL;
    *value = *text ? g_ascii_strtod(text, &end) : -1;
    if (*text && (*end || !(*value >= 0 && *value <= 1e15)))
        return BAD_INPUT(error, "%s: '%.39s' is not a figure that a launch can have", name, text);
    return OCCPLAN_OK;
}

static occplan_status count(const char *text, const char *name, int64_t *value,
                            occplan_error *error)
{
    double real = 0;
    TRY(figure(text, name, &real, error));
    if (real != floor(real))
        return BAD_INPUT(error, "%s: '%.39s' is not a whole number", name, text);
    *value = (int64_t)real;
    return OCCPLAN_OK;
}

static occplan_status read_dims(const char *text, const char *separators, const char *name,
                                int64_t dims[3], occplan_error *error)
{
    for (size_t axis = 0; axis < 3 && (axis || *text); axis++) {
        g_autofree char *side = g_strndup(text, strcspn(text, separators));
        TRY(count(*side ? side : "1", name, &dims[axis], error));
        text += strlen(side);
        text += *text != '\0';
    }
    return *text ? BAD_INPUT(error, "%s: has more than three sizes", name) : OCCPLAN_OK;
}

/* INT64_MIN for what is no time. A double cannot hold the nanoseconds since 1970. */
static int64_t nanoseconds_of(const char *microseconds)
{
    char *end = NULL;
    int64_t whole = g_ascii_strtoll(microseconds, &end, 10);
    bool is_plain = *microseconds != '-' && !strpbrk(end, "eE");
    double rest = g_ascii_strtod(is_plain ? end : microseconds, &end);
    whole = is_plain ? whole : 0;
    return *microseconds && !*end && fabs((double)whole + rest) < MOST_MICROSECONDS
               ? 1000 * whole + llround(1e3 * rest)
               : INT64_MIN;
}

static int64_t number_of(const trace_element *e, trace_key key)
{
    return g_ascii_isdigit(*text_of(e, key)) ? g_ascii_strtoll(text_of(e, key), NULL, 10) : -1;
}

static gpu_work work_of(const trace_element *e, work_kind kind, int64_t device)
{
    int64_t start = nanoseconds_of(text_of(e, KEY_START));
    int64_t length = nanoseconds_of(text_of(e, KEY_DURATION));
    return (gpu_work){start, start + MAX(length, 0), .correlation = number_of(e, KEY_CORRELATION),
                      .device = (int32_t)MIN(device, INT32_MAX), .kind = kind};
}

static const char *keep_host_text(trace_contents *t, const char *text)
{
    return !*text ? NULL
           : strlen(text) > LONGEST_HOST_TEXT
               ? occplan_kernels_text(t->kernels, "%.*s", LONGEST_HOST_TEXT, text)
               : occplan_kernels_keep(t->kernels, text);
}

static void add_host(trace_contents *t, const trace_element *e, host_kind kind)
{
    gpu_work span = work_of(e, WORK_KERNEL, 0);
    host_event event = {span.start,
                        span.end,
                        "",
                        .correlation = span.correlation,
                        .thread = g_str_hash(text_of(e, KEY_THREAD)),
                        .kind = kind};
    if (*text_of(e, KEY_NAME) && is_worth_keeping(event))
        event.name = keep_host_text(t, text_of(e, KEY_NAME));
    if (kind == HOST_OPERATOR)
        event.shapes = keep_host_text(t, text_of(e, KEY_SHAPES));
    occplan_timeline_add_host(t->kernels->timeline, event);
}

static void add_copy(trace_contents *t, const trace_element *e, int64_t device)
{
    const char *name = text_of(e, KEY_NAME);
    bool to_host = strstr(name, "DtoH") || strstr(name, "D2H");
    occplan_timeline_add_work(t->kernels->timeline,
                              work_of(e, to_host ? WORK_READBACK : WORK_COPY, device));
}

static occplan_status add_launch(trace_contents *t, const trace_element *e, launch_figures *f,
                                 const char *operator_name, occplan_error *error)
{
    double microseconds = 0;
    if (strlen(text_of(e, KEY_NAME)) > READER_LONGEST_NAME)
        return BAD_INPUT(error, "name: is past the limit of %d bytes", READER_LONGEST_NAME);
    f->symbol = occplan_kernels_keep(t->kernels, text_of(e, KEY_NAME));
    TRY(figure(text_of(e, KEY_DURATION), "dur", &microseconds, error));
    t->launches++;
    t->sized += f->threads[0] > 0;
    TRY(occplan_tally_add(t->tally, f, 1, microseconds >= 0, MAX(microseconds, 0) * 1e3, error));
    gpu_work work = work_of(e, WORK_KERNEL, f->device);
    work.operator_name = keep_host_text(t, operator_name);
    t->kernels->timeline->spoilt |= microseconds < 0;
    occplan_tally_place(t->tally, work);
    return OCCPLAN_OK;
}

static occplan_status add_torch_launch(trace_contents *t, const trace_element *e,
                                       occplan_error *error)
{
    launch_figures f = LAUNCH_FIGURES_INIT;
    TRY(read_dims(text_of(e, KEY_GRID), "x,", "grid", f.grid, error));
    TRY(read_dims(text_of(e, KEY_BLOCK), "x,", "block", f.threads, error));
    TRY(count(text_of(e, KEY_DEVICE), "device", &f.device, error));
    TRY(count(text_of(e, KEY_REGS), "registers per thread", &f.regs, error));
    TRY(count(text_of(e, KEY_SMEM), "shared memory", &f.smem, error));
    return add_launch(t, e, &f, "", error);
}

/* Older profilers have the second name of each. */
static bool is_either(const char *category, const char *name, const char *older)
{
    return g_str_equal(category, name) || g_ascii_strcasecmp(category, older) == 0;
}

static occplan_status take_torch_event(trace_contents *t, const trace_element *e,
                                       occplan_error *error)
{
    const char *category = text_of(e, KEY_CATEGORY);
    if (g_ascii_strcasecmp(category, "kernel") == 0)
        TRY(add_torch_launch(t, e, error));
    else if (is_either(category, "cpu_op", "operator"))
        add_host(t, e, HOST_OPERATOR);
    else if (is_either(category, "cuda_runtime", "runtime") || g_str_equal(category, "cuda_driver"))
        add_host(t, e, HOST_CALL);
    else if (is_either(category, "gpu_memcpy", "memcpy") ||
             is_either(category, "gpu_memset", "memset"))
        add_copy(t, e, number_of(e, KEY_DEVICE));
    else if (g_str_equal(category, "python_function") || g_str_equal(category, "user_annotation"))
        add_host(t, e, HOST_RANGE);
    else if (g_str_equal(category, "overhead"))
        add_host(t, e, occplan_overhead_kind(text_of(e, KEY_NAME)));
    else
        return OCCPLAN_OK;
    t->is_torch = true;
    return OCCPLAN_OK;
}

/* Of "regs:56 static_shared:0 dynamic_shared:0 grid:2000,1,1 block:128,1,1". */
static const char *detail(char *const *words, const char *label)
{
    while (*words && !g_str_has_prefix(*words, label))
        words++;
    return *words ? *words + strlen(label) : "";
}

static occplan_status add_xla_launch(trace_contents *t, const trace_element *e, int64_t device,
                                     occplan_error *error)
{
    launch_figures f = LAUNCH_FIGURES_INIT;
    const char *maker = text_of(e, *text_of(e, KEY_SCOPE) ? KEY_SCOPE : KEY_HLO_OP);
    g_auto(GStrv) words = g_strsplit_set(text_of(e, KEY_KERNEL_DETAILS), " \n", MOST_DETAILS);
    f.device = device;
    t->is_xla = true;
    TRY(read_dims(detail(words, "grid:"), ",", "grid", f.grid, error));
    TRY(read_dims(detail(words, "block:"), ",", "block", f.threads, error));
    TRY(count(detail(words, "regs:"), "regs", &f.regs, error));
    TRY(count(detail(words, "static_shared:"), "static_shared", &f.static_smem, error));
    TRY(count(detail(words, "dynamic_shared:"), "dynamic_shared", &f.smem, error));
    return add_launch(t, e, &f, g_str_has_prefix(maker, "command_buffer") ? "" : maker, error);
}

/* A call has the name and the details of its work, and only it names the device. */
static occplan_status take_xla_event(trace_contents *t, const trace_element *e,
                                     occplan_error *error)
{
    int64_t named = GPOINTER_TO_INT(g_hash_table_lookup(t->xla_devices, text_of(e, KEY_PROCESS)));
    int64_t device = named ? named - 1 : number_of(e, KEY_PROCESS);
    if (*text_of(e, KEY_KERNEL_DETAILS))
        return add_xla_launch(t, e, device, error);
    if (*text_of(e, KEY_COPY_DETAILS) && (named || !*text_of(e, KEY_CALLED_DEVICE)))
        add_copy(t, e, device);
    else if (!named)
        add_host(t, e, *text_of(e, KEY_CORRELATION) ? HOST_CALL : HOST_RANGE);
    return OCCPLAN_OK;
}

static void note_xla_device(trace_contents *t, const trace_element *e)
{
    static const char mark[] = "/device:GPU:";
    const char *name = strstr(text_of(e, KEY_SCOPE), mark);
    uint64_t number = name ? g_ascii_strtoull(name + strlen(mark), NULL, 10) : UINT64_MAX;
    if (number < INT16_MAX && g_str_equal(text_of(e, KEY_NAME), "process_name"))
        g_hash_table_insert(t->xla_devices, g_strdup(text_of(e, KEY_PROCESS)),
                            GSIZE_TO_POINTER(number + 1));
}

occplan_status occplan_take_event(trace_contents *t, const trace_element *e, occplan_error *error)
{
    const char *phase = text_of(e, KEY_PHASE);
    if (*phase == 'M')
        note_xla_device(t, e);
    if (*phase && g_ascii_strcasecmp(phase, "X") != 0)
        return OCCPLAN_OK;
    bool is_xla = !*text_of(e, KEY_CATEGORY) || *text_of(e, KEY_KERNEL_DETAILS);
    return (is_xla ? take_xla_event : take_torch_event)(t, e, error);
}

occplan_status occplan_take_device(trace_contents *t, const trace_element *e, size_t index,
                                   occplan_error *error)
{
    const char *name = text_of(e, KEY_NAME);
    recorded_gpu gpu = {.name = *name ? occplan_kernels_text(t->kernels, "%.200s", name) : NULL};
    int64_t id = 0;
    int64_t warp_size = 0;
    t->is_torch = true;
    TRY(count(text_of(e, KEY_ID), "id", &id, error));
    TRY(count(text_of(e, KEY_MAJOR), "computeMajor", &gpu.major, error));
    TRY(count(text_of(e, KEY_MINOR), "computeMinor", &gpu.minor, error));
    TRY(count(text_of(e, KEY_SMS), "numSms", &gpu.sms, error));
    TRY(count(text_of(e, KEY_WARP_SIZE), "warpSize", &warp_size, error));
    /* AMD's GPUs have a "compute capability" too, such as 9.0. */
    if (warp_size > 32 || g_str_has_prefix(name, "AMD"))
        return BAD_INPUT(error, "%s is not an NVIDIA GPU", gpu.name ? gpu.name : "this");
    return occplan_tally_device(t->tally, id < 0 ? (int64_t)index : id, gpu, error);
}

occplan_status occplan_finish_trace(trace_contents *t, occplan_error *error)
{
    if (!t->launches)
        return BAD_INPUT(error, "the trace has no kernels%s",
                         t->is_torch ? "; profile with ProfilerActivity.CUDA"
                                     : " in the form that PyTorch or JAX writes for an NVIDIA GPU");
    if (!t->sized)
        return BAD_INPUT(error, "the trace's kernels have no block sizes; expected one that "
                                "PyTorch or JAX made on an NVIDIA GPU");
    t->kernels->timeline->lacks_waits = t->is_xla;
    occplan_tally_finish(t->tally);
    for (size_t i = 0; t->is_xla && i < t->kernels->items->len; i++)
        kernel_at(t->kernels, i)->format = "jax";
    occplan_findings_add(t->kernels->findings, CODE_PARTLY_RECORDED, OCCPLAN_CERTAIN,
                         "%s records no clusters, barriers, carve-out hints or local memory, so a "
                         "kernel that uses them may hold fewer blocks.%s",
                         t->is_xla ? "JAX" : "PyTorch",
                         t->is_xla ? "" : " Its one figure for shared memory is taken as dynamic.")
        ->fix = "`occplan run` records all of these.";
    return OCCPLAN_OK;
}
