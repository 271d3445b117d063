#include "readers/time/window.h"

#include "model/arithmetic.h"

enum {
    WINDOW_EVENTS = 1 << 17,
    SAMPLES = 1024, /* of their starts, from which the middle is taken */
    /* The next waits are judged by the calls before them, so some stay. */
    KEPT_SAMPLES = SAMPLES / 32
};

time_window occplan_window_open(occplan_kernels *texts)
{
    return (time_window){occplan_timeline_new(), occplan_accountant_new(texts)};
}

static int earliest_first(const void *left, const void *right)
{
    return THREE_WAY(*(const int64_t *)left, *(const int64_t *)right);
}

static void drop_before(timeline *t, int64_t time)
{
    guint kept = 0;
    for (size_t i = 0; i < t->work->len; i++)
        if (work_at(t, i)->start >= time)
            g_array_index(t->work, gpu_work, kept++) = *work_at(t, i);
    g_array_set_size(t->work, kept);
    kept = 0;
    for (size_t i = 0; i < t->host->len; i++)
        if (host_event_at(t, i)->end >= time)
            g_array_index(t->host, host_event, kept++) = *host_event_at(t, i);
    g_array_set_size(t->host, kept);
}

void occplan_window_advance(time_window *w)
{
    timeline *t = w->events;
    size_t count = (size_t)t->work->len + t->host->len;
    if (count < WINDOW_EVENTS)
        return;
    int64_t starts[SAMPLES];
    for (size_t i = 0; i < SAMPLES; i++) {
        size_t at = i * count / SAMPLES;
        starts[i] =
            at < t->work->len ? work_at(t, at)->start : host_event_at(t, at - t->work->len)->start;
    }
    qsort(starts, SAMPLES, sizeof *starts, earliest_first);
    occplan_accountant_take(w->accountant, t, starts[SAMPLES / 2]);
    drop_before(t, starts[SAMPLES / 2 - KEPT_SAMPLES]);
    /* Only a clock that stands still leaves this many. */
    if (t->work->len + t->host->len > count / 4 * 3) {
        t->spoilt = true;
        drop_before(t, INT64_MAX);
    }
}

time_account *occplan_window_close(time_window *w)
{
    occplan_accountant_take(w->accountant, w->events, INT64_MAX);
    g_clear_pointer(&w->events, occplan_timeline_free);
    return occplan_accountant_finish(g_steal_pointer(&w->accountant));
}
