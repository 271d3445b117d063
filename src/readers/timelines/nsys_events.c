/* The times in an export: copies, graphs, and what the host did. */
#include "readers/timelines/nsys.h"

enum {
    ID_BITS = 24, /* of a thread, and above those, of its process */
    COPY_TO_HOST = 2
};

event_columns occplan_nsys_columns(sqlite3_stmt *rows)
{
    return (event_columns){column_of(rows, "start"),
                           column_of(rows, "end"),
                           column_of(rows, "correlationId"),
                           MAX(column_of(rows, "globalPid"), column_of(rows, "globalTid")),
                           column_of(rows, "deviceId"),
                           MAX(column_of(rows, "nameId"), column_of(rows, "textId")),
                           column_of(rows, "text"),
                           column_of(rows, "copyKind")};
}

static uint32_t id_at(int64_t owner, int shift)
{
    return (uint32_t)((uint64_t)owner >> shift) & ((1U << ID_BITS) - 1);
}

static gpointer device_key(uint32_t process, int64_t device)
{
    return GSIZE_TO_POINTER((uint64_t)(uint32_t)device << ID_BITS | process);
}

occplan_status occplan_nsys_read_devices(nsys_export *e)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    int status = SQLITE_DONE;
    TRY(occplan_nsys_select(e, "TARGET_INFO_CUDA_DEVICE", &rows));
    while (rows && (status = sqlite3_step(rows)) == SQLITE_ROW) {
        int64_t gpu = integer_or(rows, column_of(rows, "gpuId"), -1);
        int64_t own = integer_or(rows, column_of(rows, "cudaId"), -1);
        uint32_t process = id_at(integer_or(rows, column_of(rows, "pid"), 0), 0);
        if (gpu >= 0 && gpu < INT16_MAX && own >= 0)
            g_hash_table_insert(e->devices, device_key(process, own), GSIZE_TO_POINTER(gpu + 1));
    }
    return status == SQLITE_DONE ? OCCPLAN_OK : damaged(e, "TARGET_INFO_CUDA_DEVICE");
}

/* CUDA_VISIBLE_DEVICES gives each process its own numbers. -1 for one that is not listed. */
static int32_t device_of(const nsys_export *e, uint32_t process, int64_t own)
{
    if (!g_hash_table_size(e->devices))
        return (int32_t)CLAMP(own, -1, INT32_MAX);
    gpointer found = g_hash_table_lookup(e->devices, device_key(process, own));
    return GPOINTER_TO_INT(found ? found : g_hash_table_lookup(e->devices, device_key(0, own))) - 1;
}

gpu_work occplan_nsys_work(const nsys_export *e, sqlite3_stmt *row, const event_columns *at)
{
    uint32_t process = id_at(integer_or(row, at->owner, 0), ID_BITS);
    return (gpu_work){integer_or(row, at->start, INT64_MIN), integer_or(row, at->end, INT64_MIN),
                      .correlation = integer_or(row, at->correlation, -1),
                      .device = device_of(e, process, integer_or(row, at->device, -1)),
                      .process = process};
}

/* PyTorch's emit_nvtx writes "aten::mm, op_id = 7, sizes = [[2, 3], [3]], input_op_ids = ...". */
static void read_operator(nsys_export *e, const char *text, host_event *event)
{
    g_autoptr(GString) shapes = g_string_new(NULL);
    const char *sizes = strstr(text, "sizes = ");
    for (const char *c = sizes ? sizes + strlen("sizes = ") : ""; *c && !g_ascii_isalpha(*c); c++)
        if (g_ascii_isdigit(*c))
            g_string_append_c(shapes, *c);
        else if (g_ascii_isdigit(c[-1]))
            g_string_append_c(shapes, *c == ']' ? ',' : 'x');
    event->kind = HOST_OPERATOR;
    event->name = occplan_kernels_text(e->kernels, "%.*s", (int)MIN(strcspn(text, ","), 200), text);
    event->shapes = shapes->len ? occplan_kernels_text(e->kernels, "%.400s", shapes->str) : NULL;
}

static void add_host(nsys_export *e, sqlite3_stmt *row, const event_columns *at, host_kind kind)
{
    gpu_work span = occplan_nsys_work(e, row, at);
    int64_t id = integer_or(row, at->name, -1);
    const char *text = at->text < 0 ? NULL : (const char *)sqlite3_column_text(row, at->text);
    const char *listed = g_hash_table_lookup(e->names, &id);
    host_event event = {span.start,
                        span.end,
                        listed ? listed : "",
                        .correlation = span.correlation,
                        span.process,
                        id_at(integer_or(row, at->owner, 0), 0),
                        kind};
    if (kind == HOST_PROFILER)
        event.kind = occplan_overhead_kind(event.name);
    if (kind == HOST_RANGE && strstr(text ? text : event.name, ", op_id = "))
        read_operator(e, text ? text : event.name, &event);
    else if (text && is_worth_keeping(event))
        event.name = occplan_kernels_text(e->kernels, "%.200s", text);
    occplan_timeline_add_host(e->kernels->timeline, event);
}

static void add_work(nsys_export *e, sqlite3_stmt *row, const event_columns *at, work_kind kind)
{
    gpu_work work = occplan_nsys_work(e, row, at);
    work.kind = integer_or(row, at->copy_kind, 0) == COPY_TO_HOST ? WORK_READBACK : kind;
    occplan_timeline_add_work(e->kernels->timeline, work);
}

typedef struct {
    const char *name;
    bool on_gpu;
    int kind;
} event_table;

static occplan_status read_table(nsys_export *e, event_table table)
{
    g_autoptr(sqlite3_stmt) rows = NULL;
    TRY(occplan_nsys_select(e, table.name, &rows));
    if (!rows)
        return OCCPLAN_OK;
    event_columns at = occplan_nsys_columns(rows);
    if (at.name >= 0)
        TRY(occplan_nsys_read_names(e, table.name, sqlite3_column_name(rows, at.name)));
    int status = SQLITE_DONE;
    while (!e->kernels->timeline->spoilt && (status = sqlite3_step(rows)) == SQLITE_ROW)
        if (table.on_gpu)
            add_work(e, rows, &at, (work_kind)table.kind);
        else
            add_host(e, rows, &at, (host_kind)table.kind);
    return status == SQLITE_DONE || status == SQLITE_ROW ? OCCPLAN_OK : damaged(e, table.name);
}

occplan_status occplan_nsys_read_events(nsys_export *e)
{
    static const event_table tables[] = {{"CUPTI_ACTIVITY_KIND_MEMCPY", true, WORK_COPY},
                                         {"CUPTI_ACTIVITY_KIND_MEMSET", true, WORK_COPY},
                                         {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", true, WORK_GRAPH},
                                         {"CUPTI_ACTIVITY_KIND_RUNTIME", false, HOST_CALL},
                                         {"CUPTI_ACTIVITY_KIND_OVERHEAD", false, HOST_PROFILER},
                                         {"PROFILER_OVERHEAD", false, HOST_PROFILER},
                                         {"NVTX_EVENTS", false, HOST_RANGE},
                                         {"OSRT_API", false, HOST_RANGE}};
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        TRY(read_table(e, tables[i]));
    return OCCPLAN_OK;
}
