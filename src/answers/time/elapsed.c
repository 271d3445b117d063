#include "answers/time/elapsed.h"

#include "model/arithmetic.h"

static const double MICROSECONDS_FOR_AN_EVENT = 2; /* a guess */

static void add_gpu(survey *s, elapsed *e, const gpu_time *gpu)
{
    g_array_append_vals(e->gpus, gpu, 1);
    e->microseconds = MAX(e->microseconds, gpu->start + gpu->all.whole);
    add_split(&e->all, &gpu->all);
    add_split(&e->steady, &gpu->steady);
    e->queued += gpu->queued;
    e->profiler += gpu->profiler;
    e->autotunes |= gpu->autotunes;
    for (size_t i = 0; i < gpu->wait_count; i++) {
        long_wait wait = gpu->waits[i];
        wait.next = wait.next ? occplan_survey_name(s, wait.next) : NULL;
        g_array_append_val(e->waits, wait);
        e->longest_wait = MAX(e->longest_wait, wait.in_start_up ? 0 : wait.microseconds);
    }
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
        const time_account *account = recordings[i]->account;
        if (!account)
            return NULL;
        for (size_t gpu = 0; gpu < account->gpus->len; gpu++)
            add_gpu(s, e, &g_array_index(account->gpus, gpu_time, gpu));
        e->with_recording += MICROSECONDS_FOR_AN_EVENT * (double)account->host_events;
    }
    double hurried = e->all.spent[TIME_LAUNCH_BOUND] + e->all.spent[TIME_ROUND_TRIPS];
    e->with_recording = MIN(e->profiler + MIN(e->with_recording, hurried), idle_in(&e->all));
    g_array_sort(e->waits, longest_wait_first);
    g_array_set_size(e->waits, MIN(e->waits->len, MOST_LONG_WAITS + (start_up_of(e) > 0)));
    return g_steal_pointer(&e);
}

void occplan_forget_start_up(elapsed *e)
{
    for (size_t i = 0; i < e->gpus->len; i++)
        g_array_index(e->gpus, gpu_time, i).steady = gpu_time_at(e, i)->all;
    e->steady = e->all;
    e->longest_wait = e->waits->len ? g_array_index(e->waits, long_wait, 0).microseconds : 0;
}

void occplan_elapsed_free(elapsed *e)
{
    g_array_unref(e->gpus);
    g_array_unref(e->waits);
    g_free(e);
}
