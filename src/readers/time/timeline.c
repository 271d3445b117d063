#include "readers/time/timeline.h"

#include "model/arithmetic.h"

enum {
    MOST_EVENTS = 50000000
};

/* So that no sum or difference of two times overflows. */
static const int64_t LATEST = INT64_C(1) << 61;

timeline *occplan_timeline_new(void)
{
    timeline *t = g_new(timeline, 1);
    *t = (timeline){.work = g_array_new(FALSE, FALSE, sizeof(gpu_work)),
                    .host = g_array_new(FALSE, FALSE, sizeof(host_event))};
    return t;
}

void occplan_timeline_free(timeline *t)
{
    g_array_unref(t->work);
    g_array_unref(t->host);
    g_free(t);
}

static bool is_span(int64_t start, int64_t end)
{
    return -LATEST < start && start <= end && end < LATEST;
}

static bool has_room(timeline *t)
{
    return !(t->spoilt |= t->work->len + t->host->len >= MOST_EVENTS);
}

void occplan_timeline_add_work(timeline *t, gpu_work work)
{
    t->spoilt |= !is_span(work.start, work.end);
    if (has_room(t))
        g_array_append_val(t->work, work);
}

void occplan_timeline_add_host(timeline *t, host_event event)
{
    t->host_events++;
    if (is_span(event.start, event.end) && is_worth_keeping(event) && has_room(t))
        g_array_append_val(t->host, event);
}

host_kind occplan_overhead_kind(const char *name)
{
    static const char *const programs[] = {"Loading", "Compil", "JIT", "Buffer Full"};
    for (size_t i = 0; i < G_N_ELEMENTS(programs); i++)
        if (strcasestr(name, programs[i]))
            return HOST_RANGE;
    return HOST_PROFILER;
}

/* Thread by thread, and an event before those inside it. */
static int by_nesting(const void *left, const void *right)
{
    const host_event *a = left, *b = right;
    return a->process != b->process ? THREE_WAY(a->process, b->process)
           : a->thread != b->thread ? THREE_WAY(a->thread, b->thread)
           : a->start != b->start   ? THREE_WAY(a->start, b->start)
           : a->end != b->end       ? THREE_WAY(b->end, a->end)
                                    : THREE_WAY(b->kind, a->kind);
}

typedef struct {
    const host_event *call, *maker;
} made_call;

static int by_correlation(const void *left, const void *right)
{
    const host_event *a = ((const made_call *)left)->call, *b = ((const made_call *)right)->call;
    return a->process != b->process           ? THREE_WAY(a->process, b->process)
           : a->correlation != b->correlation ? THREE_WAY(a->correlation, b->correlation)
                                              : THREE_WAY(a->start, b->start);
}

static bool is_around(const host_event *outer, const host_event *inner)
{
    return outer->process == inner->process && outer->thread == inner->thread &&
           inner->start < outer->end;
}

/* A call's maker is the outermost of PyTorch's own operators, which is the one that the user wrote,
 * and otherwise the innermost. */
static GArray *list_calls(const timeline *t)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(made_call));
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    for (size_t i = 0; i < t->host->len; i++) {
        const host_event *event = host_event_at(t, i);
        while (open->len && !is_around(open->pdata[open->len - 1], event))
            g_ptr_array_set_size(open, (gint)open->len - 1);
        const host_event *maker = open->len ? open->pdata[open->len - 1] : NULL;
        if (event->kind == HOST_CALL && event->correlation >= 0)
            g_array_append_val(calls, ((made_call){event, maker}));
        if (event->kind == HOST_OPERATOR && !(maker && g_str_has_prefix(maker->name, "aten::")))
            g_ptr_array_add(open, (void *)event);
    }
    g_array_sort(calls, by_correlation);
    return calls;
}

/* Numbers repeat where traces were joined, so it is the latest call before the work, if any is. */
static const made_call *call_of(const GArray *calls, const gpu_work *work)
{
    const host_event wanted = {work->start, .correlation = work->correlation, work->process};
    size_t low = 0;
    for (size_t high = calls->len; low < high;) {
        size_t middle = (low + high) / 2;
        if (by_correlation(&g_array_index(calls, made_call, middle),
                           &(made_call){.call = &wanted}) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low - (low > 0); i <= low && i < calls->len; i++) {
        const made_call *found = &g_array_index(calls, made_call, i);
        if (found->call->process == work->process && found->call->correlation == work->correlation)
            return found;
    }
    return NULL;
}

static int by_start(const void *left, const void *right)
{
    const gpu_work *a = left, *b = right;
    return a->device != b->device ? THREE_WAY(a->device, b->device) : THREE_WAY(a->start, b->start);
}

void occplan_timeline_link(timeline *t)
{
    g_array_sort(t->host, by_nesting);
    g_array_sort(t->work, by_start);
    g_autoptr(GArray) calls = list_calls(t);
    for (size_t i = 0; i < t->work->len; i++) {
        gpu_work *work = &g_array_index(t->work, gpu_work, i);
        const made_call *made = call_of(calls, work);
        work->call = made ? made->call : NULL;
        if (made && made->maker) {
            work->operator_name = made->maker->name;
            work->shapes = made->maker->shapes;
        }
    }
}
