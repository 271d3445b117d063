#include "readers/time/accountant.h"

#include "readers/time/walk.h"

/* Of a GPU's time. Work that comes after its time was accounted for has been counted as idle. */
static const double MOST_LATE = 0.01;

struct accountant {
    occplan_kernels *texts;
    GArray *walks; /* by device */
    uint64_t host_events;
    bool spoilt;
};

accountant *occplan_accountant_new(occplan_kernels *texts)
{
    accountant *a = g_new(accountant, 1);
    *a = (accountant){texts, .walks = g_array_new(FALSE, FALSE, sizeof(walk))};
    return a;
}

static walk *walk_at(const accountant *a, size_t index)
{
    return &g_array_index(a->walks, walk, index);
}

static walk *walk_for(accountant *a, const gpu_work *work)
{
    guint index = 0;
    while (index < a->walks->len && walk_at(a, index)->gpu.device < work->device)
        index++;
    if (index == a->walks->len || walk_at(a, index)->gpu.device != work->device) {
        walk started = occplan_walk_from(work, a->texts);
        g_array_insert_val(a->walks, index, started);
    }
    return walk_at(a, index);
}

void occplan_accountant_take(accountant *a, timeline *t, int64_t until)
{
    a->host_events = t->host_events;
    if ((a->spoilt |= t->spoilt))
        return;
    occplan_timeline_link(t);
    g_autoptr(host_states) host = occplan_host_states_new(t);
    for (size_t first = 0, end = 0; first < t->work->len && !a->spoilt; first = end) {
        while (end < t->work->len && work_at(t, end)->device == work_at(t, first)->device)
            end++;
        walk *w = NULL;
        for (size_t i = first; i < end && work_at(t, i)->start < until; i++) {
            gpu_work *work = &g_array_index(t->work, gpu_work, i);
            if (!work->taken)
                occplan_walk_take(w = w ? w : walk_for(a, work), host, work, end - i);
            work->taken = true;
        }
        if (w)
            occplan_walk_name_waits(w, t);
        a->spoilt |= a->walks->len > MOST_TIMED_GPUS;
    }
}

time_account *occplan_accountant_finish(accountant *a)
{
    g_autoptr(time_account) account = occplan_account_new();
    int64_t earliest = INT64_MAX;
    account->host_events = a->host_events;
    for (size_t i = 0; i < a->walks->len; i++)
        if (has_computed(walk_at(a, i)))
            earliest = MIN(earliest, walk_at(a, i)->origin);
    for (size_t i = 0; i < a->walks->len; i++) {
        walk *w = walk_at(a, i);
        if (has_computed(w)) {
            w->gpu.start = 1e-3 * (double)(w->origin - earliest);
            a->spoilt |= w->late > MOST_LATE * w->now.split.whole;
            occplan_walk_sum_up(w, account);
        }
        occplan_walk_clear(w);
    }
    bool is_true = account->gpus->len && !a->spoilt;
    g_array_unref(a->walks);
    g_free(a);
    return is_true ? g_steal_pointer(&account) : NULL;
}
