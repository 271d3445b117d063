#include "readers/time/waiting.h"

#include "model/arithmetic.h"

enum {
    PROMPT_NS = 20000, /* an idle GPU starts work this soon after its launch */
    LONG_NS = 300000   /* no framework takes this long for one launch */
};

typedef struct {
    int64_t start, end;
    uint32_t process;
    bool launches, waits, reads_back, is_graph; /* of a call */
} stretch;

/* Each list is in order, and its stretches do not overlap. */
struct host_states {
    GArray *working;  /* the host neither launches nor waits, for long */
    GArray *tripping; /* what it launches would have been queued already, but for a wait */
    GArray *profiling;
};

static stretch *stretch_at(const GArray *list, size_t index)
{
    return &g_array_index(list, stretch, index);
}

static int in_order(const void *left, const void *right)
{
    const stretch *a = left, *b = right;
    return a->process != b->process ? THREE_WAY(a->process, b->process)
                                    : THREE_WAY(a->start, b->start);
}

static void add_stretch(GArray *list, uint32_t process, int64_t start, int64_t end)
{
    g_array_append_val(list, ((stretch){start, end, .process = process}));
}

/* Of the same call, as a graph's kernels are, or just overlapping. */
static void merge(GArray *list, bool same_call)
{
    guint kept = 0;
    g_array_sort(list, in_order);
    for (size_t i = 0; i < list->len; i++) {
        stretch s = *stretch_at(list, i);
        stretch *last = stretch_at(list, kept - (kept > 0));
        if (!kept || last->process != s.process || s.start > (same_call ? last->start : last->end))
            *stretch_at(list, kept++) = s;
        else
            *last = (stretch){last->start,
                              MAX(last->end, s.end),
                              s.process,
                              last->launches || s.launches,
                              last->waits || s.waits,
                              last->reads_back || s.reads_back,
                              last->is_graph || s.is_graph};
    }
    g_array_set_size(list, kept);
}

static int64_t overlap(const GArray *list, uint32_t process, int64_t start, int64_t end)
{
    size_t low = 0;
    for (size_t high = list->len; low < high;) {
        const stretch *middle = stretch_at(list, (low + high) / 2);
        if (middle->process != process ? middle->process < process : middle->end <= start)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    int64_t sum = 0;
    for (; low < list->len && start < end && stretch_at(list, low)->process == process &&
           stretch_at(list, low)->start < end;
         low++)
        sum += MIN(stretch_at(list, low)->end, end) - MAX(stretch_at(list, low)->start, start);
    return sum;
}

static stretch launch_of(const timeline *t, const gpu_work *work)
{
    const host_event *call = work->call;
    bool reads_back = work->kind == WORK_READBACK;
    bool is_plain_copy = strstr(call->name, "Memcpy") && !strstr(call->name, "Async");
    return (stretch){call->start,
                     reads_back && t->lacks_waits ? MAX(call->end, work->end) : call->end,
                     call->process,
                     true,
                     t->lacks_waits ? reads_back
                                    : is_plain_copy || (reads_back && work->end <= call->end),
                     reads_back,
                     strstr(call->name, "GraphLaunch")};
}

/* The launches, and the waits of the threads that make them. */
static GArray *list_calls(const timeline *t)
{
    GArray *calls = g_array_new(FALSE, FALSE, sizeof(stretch));
    g_autoptr(GHashTable) launchers = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < t->work->len; i++)
        if (work_at(t, i)->call) {
            g_array_append_vals(calls, (stretch[]){launch_of(t, work_at(t, i))}, 1);
            g_hash_table_add(launchers, thread_key(work_at(t, i)->call));
        }
    for (size_t i = 0; i < t->host->len; i++) {
        const host_event *call = host_event_at(t, i);
        if (call->kind == HOST_CALL && strstr(call->name, "Synchronize") &&
            g_hash_table_contains(launchers, thread_key(call)))
            g_array_append_val(calls,
                               ((stretch){call->start, call->end, call->process, .waits = true}));
    }
    merge(calls, true);
    return calls;
}

/* NULL if that is no call of the same process. */
static const stretch *neighbour(const GArray *calls, size_t index, size_t other)
{
    return other < calls->len &&
                   stretch_at(calls, other)->process == stretch_at(calls, index)->process
               ? stretch_at(calls, other)
               : NULL;
}

/* A trip starts with fetching the result, and lasts to the next launch. Without the wait, the host
 * would have run ahead by as long as it waited, so it lasts that long too. */
static void add_trip(host_states *h, const GArray *calls, size_t index)
{
    const stretch *wait = stretch_at(calls, index);
    const stretch *next = neighbour(calls, index, index + 1);
    const stretch *before = neighbour(calls, index, index - 1);
    if (!next || (next->launches && next->start < wait->end))
        return;
    if (before && before->reads_back)
        before = neighbour(calls, index, index - 2);
    add_stretch(h->tripping, wait->process, before ? MIN(before->end, wait->start) : wait->start,
                MAX(next->start + 1, wait->end + (wait->end - wait->start)));
}

host_states *occplan_host_states_new(const timeline *t)
{
    host_states *h = g_new(host_states, 1);
    *h = (host_states){g_array_new(FALSE, FALSE, sizeof(stretch)),
                       g_array_new(FALSE, FALSE, sizeof(stretch)),
                       g_array_new(FALSE, FALSE, sizeof(stretch))};
    g_autoptr(GArray) calls = list_calls(t);
    for (size_t i = 0; i < calls->len; i++) {
        const stretch *call = stretch_at(calls, i);
        const stretch *before = neighbour(calls, i, i - 1);
        if (!before || call->start - before->end > LONG_NS)
            add_stretch(h->working, call->process, before ? before->end : INT64_MIN, call->start);
        if (call->waits)
            add_trip(h, calls, i);
        else if (!call->is_graph && call->end - call->start > LONG_NS)
            add_stretch(h->working, call->process, call->start, call->end);
    }
    for (size_t i = 0; i < t->host->len; i++) {
        const host_event *event = host_event_at(t, i);
        if (event->kind == HOST_PROFILER)
            add_stretch(h->profiling, event->process, event->start, event->end);
    }
    merge(h->working, false);
    merge(h->tripping, false);
    merge(h->profiling, false);
    return h;
}

void occplan_host_states_free(host_states *h)
{
    g_array_unref(h->working);
    g_array_unref(h->tripping);
    g_array_unref(h->profiling);
    g_free(h);
}

gap_cause occplan_cause_of_gap(const host_states *h, int64_t since, const gpu_work *next)
{
    const host_event *call = next->call;
    gap_cause found = {TIME_UNKNOWN_WAIT, 0,
                       overlap(h->profiling, next->process, since, next->start)};
    if (!call || call->end + PROMPT_NS <= since)
        return found;
    int64_t launched = MIN(next->start, call->end);
    int64_t half = MAX(launched - since, 0) / 2;
    found.late = MIN(next->start, call->end + PROMPT_NS) - since;
    found.cause = overlap(h->working, call->process, since, launched) > half ? TIME_HOST_WORK
                  : overlap(h->tripping, call->process, call->start, call->start + 1) ||
                          overlap(h->tripping, call->process, since, launched) > half
                      ? TIME_ROUND_TRIPS
                      : TIME_LAUNCH_BOUND;
    return found;
}

static bool may_explain(const host_event *event, idle_span span)
{
    return thread_key(event) == span.last_thread ||
           (span.next->call && thread_key(event) == thread_key(span.next->call)) ||
           (event->kind == HOST_PROFILER && event->process == span.next->process);
}

static int64_t length_of(const host_event *event)
{
    return event->end - event->start;
}

const char *occplan_host_doing(occplan_kernels *texts, const timeline *t, idle_span span)
{
    const host_event *inner = NULL;
    const host_event *outer = NULL;
    int64_t gap = span.next->start - span.since;
    for (size_t i = 0; i < t->host->len; i++) {
        const host_event *event = host_event_at(t, i);
        if (MIN(event->end, span.next->start) - MAX(event->start, span.since) <= gap / 2 ||
            !*event->name || !may_explain(event, span))
            continue;
        inner = !inner || length_of(event) < length_of(inner) ? event : inner;
        if (length_of(event) / 2 <= gap && (!outer || length_of(event) > length_of(outer)))
            outer = event;
    }
    return !inner ? NULL
           : !outer || outer->name == inner->name
               ? inner->name
               : occplan_kernels_text(texts, "%s > %s", outer->name, inner->name);
}
