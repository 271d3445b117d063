#include "answers/time/waiting.h"

#include "support/kernel_library.h"

enum {
    MOST_GPUS = 1024,
    LEAST_STEADY_WORK = 10,
    LEAST_LONG_WAIT_NS = 100000,
    LEAST_STALL_NS = 1000000
};

/* Stalls are at least this share of a start-up, and of the elapsed time. */
static const double NOTABLE = 0.1;
static const double MICROSECONDS_FOR_AN_EVENT = 2; /* a guess */

typedef struct {
    int64_t since;
    const gpu_work *last, *next;
    time_use cause;
} gap;

/* What a start-up is told apart by. */
typedef struct {
    time_split split;
    double queued, stalls;
    size_t work;
    bool autotunes;
} progress;

typedef struct {
    survey *survey;
    elapsed *result;
    const host_states *host;
    gpu_time *gpu;
    int64_t origin, span, busy_until, kernels_until;
    const gpu_work *last; /* that ends at `busy_until` */
    progress now, start_up;
    GHashTable *kernels, *builds; /* those seen; the former says whether each autotunes */
    double pending, best_excess;
    bool was_autotuning;
    GArray *long_gaps;
} walk;

static void add_to(time_split *split, time_use use, double microseconds)
{
    split->whole += microseconds;
    split->spent[use] += microseconds;
}

static void draw(walk *w, time_use use, int64_t from, int64_t to, double sign)
{
    double width = (double)w->span / TIME_SLICES;
    double start = (double)(from - w->origin);
    double end = (double)(to - w->origin);
    for (size_t i = (size_t)(start / width); i < TIME_SLICES && (double)i * width < end; i++)
        add_to(&w->gpu->slices[i], use,
               sign * 1e-3 * (MIN(end, (double)(i + 1) * width) - MAX(start, (double)i * width)));
}

static void spend(walk *w, time_use use, int64_t from, int64_t to, double sign)
{
    if (to <= from)
        return;
    add_to(&w->now.split, use, sign * 1e-3 * (double)(to - from));
    draw(w, use, from, to, sign);
}

static void take_gap(walk *w, const gpu_work *next)
{
    int64_t since = w->busy_until;
    int64_t length = next->start - since;
    gap_cause found = occplan_cause_of_gap(w->host, since, next);
    spend(w, found.cause, since, since + found.late, 1);
    spend(w, TIME_UNKNOWN_WAIT, since + found.late, next->start, 1);
    w->now.queued += next->call ? 1e-3 * (double)(length - found.late) : 0;
    w->result->profiler += 1e-3 * (double)found.profiler;
    if (w->was_autotuning)
        w->now.stalls += 1e-3 * (double)length;
    else if (found.cause == TIME_HOST_WORK && found.late >= LEAST_STALL_NS)
        w->pending += 1e-3 * (double)found.late;
    if (length >= LEAST_LONG_WAIT_NS)
        g_array_append_val(w->long_gaps,
                           ((gap){since, w->last, next,
                                  found.late > length / 2 ? found.cause : TIME_UNKNOWN_WAIT}));
    w->busy_until = next->start;
}

/* Whether it is the first launch of its code, which may have had to be compiled or loaded. */
static bool meet(walk *w, const occplan_kernel *kernel, bool *autotunes)
{
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(w->kernels, kernel, NULL, &known)) {
        *autotunes = known;
        return false;
    }
    *autotunes = occplan_role_of(occplan_survey_name(w->survey, kernel->symbol)) == AUTOTUNES;
    g_hash_table_insert(w->kernels, (void *)kernel, GINT_TO_POINTER(*autotunes));
    return g_hash_table_add(
        w->builds, g_strdup_printf("%p %" PRId64, (const void *)kernel->symbol, kernel->regs));
}

/* The start-up is the beginning in which stalls most exceed their notable share. A stall is an
 * autotuner's time, or the host's work before a kernel's first launch. */
static void watch_start_up(walk *w, const gpu_work *work)
{
    bool autotunes = false;
    if (meet(w, work->kernel, &autotunes) || autotunes)
        w->now.stalls += w->pending;
    w->pending = 0;
    double excess = w->now.stalls - NOTABLE * w->now.split.whole;
    if (!autotunes && excess > w->best_excess && w->gpu->end - w->now.work >= LEAST_STEADY_WORK) {
        w->best_excess = excess;
        w->start_up = w->now;
    }
    w->now.stalls += autotunes ? 1e-3 * (double)(work->end - work->start) : 0;
    w->now.autotunes |= w->was_autotuning = autotunes;
}

/* Where a kernel and a copy overlap, the time is the kernel's. */
static void take_work(walk *w, const gpu_work *work)
{
    if (work->start > w->busy_until)
        take_gap(w, work);
    if (work->kernel)
        watch_start_up(w, work);
    bool computes = work->kind == WORK_KERNEL || work->kind == WORK_GRAPH;
    if (computes) {
        int64_t from = MAX(work->start, w->kernels_until);
        spend(w, TIME_COPIES, from, MIN(work->end, w->busy_until), -1);
        spend(w, TIME_KERNELS, from, work->end, 1);
        w->kernels_until = MAX(w->kernels_until, work->end);
    } else {
        spend(w, TIME_COPIES, w->busy_until, work->end, 1);
    }
    w->last = work->end >= w->busy_until ? work : w->last;
    w->busy_until = MAX(w->busy_until, work->end);
}

static int longest_gap_first(const void *left, const void *right)
{
    const gap *a = left, *b = right;
    return THREE_WAY(b->next->start - b->since, a->next->start - a->since);
}

/* Of the start-up's waits, only the longest is named. */
static void name_long_waits(const walk *w)
{
    const timeline *t = w->gpu->timeline;
    size_t named[2] = {0};
    g_array_sort(w->long_gaps, longest_gap_first);
    for (size_t i = 0; i < w->long_gaps->len; i++) {
        const gap *g = &g_array_index(w->long_gaps, gap, i);
        bool early = g->next <= work_at(t, w->gpu->first_steady);
        if (named[early]++ >= (early ? 1 : MOST_LONG_WAITS))
            continue;
        long_wait wait = {g->cause,
                          1e-3 * (double)(g->since - w->origin),
                          1e-3 * (double)(g->next->start - g->since),
                          w->gpu->device,
                          early,
                          NULL,
                          g->next->operator_name ? g->next->operator_name
                          : g->next->kernel
                              ? occplan_survey_name(w->survey, g->next->kernel->symbol)
                              : NULL};
        if (g->cause != TIME_UNKNOWN_WAIT)
            wait.host = occplan_host_doing(w->survey, t, g->since, g->last, g->next);
        g_array_append_val(w->result->waits, wait);
        w->result->longest_wait = MAX(w->result->longest_wait, early ? 0 : wait.microseconds);
    }
}

static void sum_up(walk *w)
{
    gpu_time *gpu = w->gpu;
    elapsed *e = w->result;
    if (!w->start_up.autotunes && w->start_up.stalls < NOTABLE * w->now.split.whole)
        w->start_up = (progress){.work = gpu->first};
    gpu->first_steady = w->start_up.work;
    for (time_use use = 0; use < TIME_USES; use++) {
        double all = MAX(w->now.split.spent[use], 0);
        double steady = MAX(all - w->start_up.split.spent[use], 0);
        add_to(&gpu->all, use, all);
        add_to(&gpu->steady, use, steady);
        add_to(&e->all, use, all);
        add_to(&e->steady, use, steady);
    }
    e->queued += w->now.queued - w->start_up.queued;
    e->autotunes |= w->start_up.autotunes;
    name_long_waits(w);
}

static void account_for(walk w, int64_t end)
{
    const timeline *t = w.gpu->timeline;
    w.kernels = g_hash_table_new(NULL, NULL);
    w.builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    w.long_gaps = g_array_new(FALSE, FALSE, sizeof(gap));
    w.last = work_at(t, w.gpu->first);
    w.origin = w.busy_until = w.kernels_until = w.last->start;
    w.span = end - w.origin;
    w.gpu->slices = g_new0(time_split, TIME_SLICES);
    for (w.now.work = w.gpu->first; w.now.work < w.gpu->end; w.now.work++)
        take_work(&w, work_at(t, w.now.work));
    sum_up(&w);
    g_hash_table_unref(w.kernels);
    g_hash_table_unref(w.builds);
    g_array_unref(w.long_gaps);
}

static void add_timeline(survey *s, elapsed *e, const timeline *t)
{
    g_autoptr(host_states) host = occplan_host_states_new(t);
    int64_t earliest = INT64_MAX;
    int64_t latest = INT64_MIN;
    for (size_t first = 0; first < t->work->len && e->gpus->len < MOST_GPUS;) {
        gpu_time gpu = {t, first, first, first, .device = work_at(t, first)->device};
        int64_t end = INT64_MIN;
        bool computes = false;
        for (; gpu.end < t->work->len && work_at(t, gpu.end)->device == gpu.device; gpu.end++) {
            const gpu_work *work = work_at(t, gpu.end);
            end = MAX(end, work->end);
            gpu.name = work->kernel ? work->kernel->gpu : gpu.name;
            computes |= work->kernel || work->kind == WORK_GRAPH;
        }
        if (computes && end > work_at(t, first)->start) {
            account_for((walk){s, e, host, .gpu = &gpu}, end);
            g_array_append_val(e->gpus, gpu);
            earliest = MIN(earliest, work_at(t, first)->start);
            latest = MAX(latest, end);
            e->microseconds = MAX(e->microseconds, 1e-3 * (double)(latest - earliest));
        }
        first = gpu.end;
    }
    e->with_recording += MICROSECONDS_FOR_AN_EVENT * (double)t->host_events;
}

static int longest_wait_first(const void *left, const void *right)
{
    return THREE_WAY(((const long_wait *)right)->microseconds,
                     ((const long_wait *)left)->microseconds);
}

elapsed *occplan_elapsed_new(survey *s, const occplan_kernels *const *recordings, size_t count)
{
    g_autoptr(elapsed) e = g_new(elapsed, 1);
    *e = (elapsed){.gpus = g_array_new(FALSE, FALSE, sizeof(gpu_time)),
                   .waits = g_array_new(FALSE, FALSE, sizeof(long_wait))};
    for (size_t i = 0; i < count; i++) {
        const timeline *t = recordings[i]->timeline;
        if (!t)
            return NULL;
        add_timeline(s, e, t);
    }
    double hurried = e->all.spent[TIME_LAUNCH_BOUND] + e->all.spent[TIME_ROUND_TRIPS];
    e->with_recording = MIN(e->profiler + MIN(e->with_recording, hurried), idle_in(&e->all));
    g_array_sort(e->waits, longest_wait_first);
    g_array_set_size(e->waits, MIN(e->waits->len, MOST_LONG_WAITS + (start_up_of(e) > 0)));
    return e->gpus->len && e->gpus->len < MOST_GPUS ? g_steal_pointer(&e) : NULL;
}

void occplan_forget_start_up(elapsed *e)
{
    for (size_t i = 0; i < e->gpus->len; i++) {
        gpu_time *gpu = &g_array_index(e->gpus, gpu_time, i);
        gpu->first_steady = gpu->first;
        gpu->steady = gpu->all;
    }
    e->steady = e->all;
    e->longest_wait = e->waits->len ? g_array_index(e->waits, long_wait, 0).microseconds : 0;
}

void occplan_elapsed_free(elapsed *e)
{
    for (size_t i = 0; i < e->gpus->len; i++)
        g_free(gpu_time_at(e, i)->slices);
    g_array_unref(e->gpus);
    g_array_unref(e->waits);
    g_free(e);
}
