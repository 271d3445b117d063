#include "readers/time/walk.h"

#include "support/demangle.h"
#include "support/kernel_library.h"

enum {
    LEAST_STEADY_WORK = 10,
    LEAST_LONG_WAIT_NS = 100000,
    LEAST_STALL_NS = 1000000
};

/* Stalls are at least this share of a start-up, and of the elapsed time. */
static const double NOTABLE = 0.1;

typedef struct {
    counted_part part;
    uint64_t start_ups; /* its steady sum is stale unless the walk has as many */
    bool autotunes;
} walked_part;

walk occplan_walk_from(const gpu_work *first, occplan_kernels *texts)
{
    return (walk){texts,
                  .gpu.device = first->device,
                  .origin = first->start,
                  .slice_width = 1,
                  .latest_start = first->start,
                  .busy_until = first->start,
                  .kernels_until = first->start,
                  .builds = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                  .part_set = occplan_part_set_new(),
                  .parts = g_ptr_array_new_with_free_func(g_free)};
}

void occplan_walk_clear(walk *w)
{
    g_hash_table_unref(w->builds);
    g_hash_table_unref(w->part_set);
    g_ptr_array_unref(w->parts);
}

static void widen_slices(walk *w)
{
    time_split *slices = w->gpu.slices;
    for (size_t i = 0; i < MOST_SLICES; i++) {
        time_split moved = slices[i];
        slices[i] = (time_split){0};
        add_split(&slices[i / 2], &moved);
    }
    w->slice_width *= 2;
}

static void spend(walk *w, time_use use, int64_t from, int64_t to, double sign)
{
    if (to <= from)
        return;
    add_time(&w->now.split, use, sign * 1e-3 * (double)(to - from));
    from -= w->origin;
    to -= w->origin;
    while ((to - 1) / w->slice_width >= MOST_SLICES)
        widen_slices(w);
    for (int64_t i = from / w->slice_width; from < to; i++) {
        int64_t end = MIN(to, (i + 1) * w->slice_width);
        add_time(&w->gpu.slices[i], use, sign * 1e-3 * (double)(end - from));
        from = end;
    }
}

static void rank_wait(ranked_wait ranking[MOST_LONG_WAITS], ranked_wait wait)
{
    for (size_t i = 0; i < MOST_LONG_WAITS; i++)
        if (wait.wait.microseconds > ranking[i].wait.microseconds) {
            ranked_wait displaced = ranking[i];
            ranking[i] = wait;
            wait = displaced;
        }
}

static void take_gap(walk *w, const host_states *host, const gpu_work *next)
{
    int64_t since = w->busy_until;
    int64_t length = next->start - since;
    gap_cause found = occplan_cause_of_gap(host, since, next);
    spend(w, found.cause, since, since + found.late, 1);
    spend(w, TIME_UNKNOWN_WAIT, since + found.late, next->start, 1);
    w->now.queued += next->call ? 1e-3 * (double)(length - found.late) : 0;
    w->gpu.profiler += 1e-3 * (double)found.profiler;
    if (w->was_autotuning)
        w->now.stalls += 1e-3 * (double)length;
    else if (found.cause == TIME_HOST_WORK && found.late >= LEAST_STALL_NS)
        w->pending += 1e-3 * (double)found.late;
    long_wait wait = {found.late > length / 2 ? found.cause : TIME_UNKNOWN_WAIT,
                      1e-3 * (double)(since - w->origin), 1e-3 * (double)length,
                      .device = w->gpu.device};
    if (length >= LEAST_LONG_WAIT_NS)
        rank_wait(w->steady, (ranked_wait){wait, {since, w->last_thread, next}});
    w->busy_until = next->start;
}

/* Whether it is the first launch of its code, which may have had to be compiled or loaded. */
static bool meet(walk *w, const occplan_kernel *kernel, bool *autotunes)
{
    g_autofree char *key =
        g_strdup_printf("%p %" PRId64, (const void *)kernel->symbol, kernel->regs);
    gpointer known = NULL;
    if (g_hash_table_lookup_extended(w->builds, key, NULL, &known)) {
        *autotunes = known;
        return false;
    }
    char *name = demangle(kernel->symbol);
    *autotunes = occplan_role_of(name ? name : kernel->symbol) == AUTOTUNES;
    free(name);
    return g_hash_table_insert(w->builds, g_steal_pointer(&key), GINT_TO_POINTER(*autotunes));
}

static void end_start_up(walk *w)
{
    w->start_up = w->now;
    w->start_ups++;
    for (size_t i = 0; i < MOST_LONG_WAITS; i++)
        rank_wait(w->early, w->steady[i]);
    memset(w->steady, 0, sizeof w->steady);
}

/* The start-up is the beginning in which stalls most exceed their notable share. A stall is an
 * autotuner's time, or the host's work before a kernel's first launch. */
static void watch_start_up(walk *w, double microseconds, bool is_new, bool autotunes, size_t left)
{
    if (is_new || autotunes)
        w->now.stalls += w->pending;
    w->pending = 0;
    double excess = w->now.stalls - NOTABLE * w->now.split.whole;
    if (!autotunes && excess > w->best_excess && left >= LEAST_STEADY_WORK) {
        w->best_excess = excess;
        end_start_up(w);
    }
    w->now.stalls += autotunes ? microseconds : 0;
    w->now.autotunes |= w->was_autotuning = autotunes;
}

static void count_launch(walk *w, const gpu_work *work, size_t left)
{
    counted_part key = {work->kernel, work->operator_name, .shapes = work->shapes};
    walked_part *p = g_hash_table_lookup(w->part_set, &key);
    double microseconds = 1e-3 * (double)(work->end - work->start);
    bool is_new = false;
    if (!p) {
        g_ptr_array_add(w->parts, p = g_memdup2(&(walked_part){.part = key}, sizeof *p));
        g_hash_table_add(w->part_set, p);
        is_new = work->kernel && meet(w, work->kernel, &p->autotunes);
    }
    if (work->kernel) {
        w->gpu.name = work->kernel->gpu;
        watch_start_up(w, microseconds, is_new, p->autotunes, left);
    }
    time_sum one = {1, microseconds, microseconds * microseconds};
    if (p->start_ups != w->start_ups)
        p->part.steady = (time_sum){0};
    p->start_ups = w->start_ups;
    add_launches(&p->part.all, one);
    add_launches(&p->part.steady, one);
}

/* Where a kernel and a copy overlap, the time is the kernel's. */
void occplan_walk_take(walk *w, const host_states *host, const gpu_work *work, size_t left)
{
    if (work->start < w->latest_start)
        w->late += 1e-3 * (double)(MIN(work->end, w->latest_start) - work->start);
    w->latest_start = MAX(w->latest_start, work->start);
    if (work->start > w->busy_until)
        take_gap(w, host, work);
    if (work->kind == WORK_KERNEL || work->kind == WORK_GRAPH) {
        count_launch(w, work, left);
        int64_t from = MAX(w->latest_start, w->kernels_until);
        spend(w, TIME_COPIES, from, MIN(work->end, w->busy_until), -1);
        spend(w, TIME_KERNELS, from, work->end, 1);
        w->kernels_until = MAX(w->kernels_until, work->end);
    } else {
        spend(w, TIME_COPIES, w->busy_until, work->end, 1);
    }
    if (work->end >= w->busy_until)
        w->last_thread = work->call ? thread_key(work->call) : NULL;
    w->busy_until = MAX(w->busy_until, work->end);
}

static void name_wait(const walk *w, const timeline *t, ranked_wait *ranked)
{
    const gpu_work *next = ranked->span.next;
    if (!next)
        return;
    ranked->wait.next = next->operator_name ? next->operator_name
                        : next->kernel      ? next->kernel->symbol
                                            : NULL;
    if (ranked->wait.cause != TIME_UNKNOWN_WAIT)
        ranked->wait.host = occplan_host_doing(w->texts, t, ranked->span);
    ranked->span.next = NULL;
}

void occplan_walk_name_waits(walk *w, const timeline *t)
{
    for (size_t i = 0; i < MOST_LONG_WAITS; i++) {
        name_wait(w, t, &w->early[i]);
        name_wait(w, t, &w->steady[i]);
    }
}

/* Of a start-up's waits, only the longest is listed. */
static void list_waits(walk *w, bool starts_up)
{
    gpu_time *gpu = &w->gpu;
    for (size_t i = 0; i < MOST_LONG_WAITS && !starts_up; i++)
        rank_wait(w->steady, w->early[i]);
    w->early->wait.in_start_up = true;
    if (starts_up && w->early->wait.microseconds > 0)
        gpu->waits[gpu->wait_count++] = w->early->wait;
    for (size_t i = 0; i < MOST_LONG_WAITS && w->steady[i].wait.microseconds > 0; i++)
        gpu->waits[gpu->wait_count++] = w->steady[i].wait;
}

void occplan_walk_sum_up(walk *w, time_account *account)
{
    gpu_time *gpu = &w->gpu;
    bool starts_up = w->start_up.autotunes || w->start_up.stalls >= NOTABLE * w->now.split.whole;
    progress before = starts_up ? w->start_up : (progress){0};
    for (time_use use = 0; use < TIME_USES; use++) {
        double all = MAX(w->now.split.spent[use], 0);
        add_time(&gpu->all, use, all);
        add_time(&gpu->steady, use, CLAMP(all - before.split.spent[use], 0, all));
    }
    gpu->queued = w->now.queued - before.queued;
    gpu->autotunes = before.autotunes;
    gpu->slice_count = (size_t)((w->busy_until - w->origin - 1) / w->slice_width + 1);
    list_waits(w, starts_up);
    g_array_append_vals(account->gpus, gpu, 1);
    for (size_t i = 0; i < w->parts->len; i++) {
        walked_part *p = w->parts->pdata[i];
        if (!starts_up || p->start_ups != w->start_ups)
            p->part.steady = starts_up ? (time_sum){0} : p->part.all;
        occplan_account_add_part(account, &p->part);
    }
}
