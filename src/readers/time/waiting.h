/* Why a GPU had nothing to do, going by what the host did. */
#ifndef OCCPLAN_READERS_TIME_WAITING_H
#define OCCPLAN_READERS_TIME_WAITING_H

#include "readers/time/timeline.h"

typedef struct host_states host_states;

host_states *occplan_host_states_new(const timeline *t);
void occplan_host_states_free(host_states *h);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(host_states, occplan_host_states_free)

/* In nanoseconds. */
typedef struct {
    time_use cause; /* of the part that is `late` */
    int64_t late;   /* for which the next work had not been launched */
    int64_t profiler;
} gap_cause;

/* Of the idle time from `since` to the start of `next`. */
gap_cause occplan_cause_of_gap(const host_states *h, int64_t since, const gpu_work *next);

static inline gpointer thread_key(const host_event *event)
{
    return GSIZE_TO_POINTER(((uint64_t)event->process << 32 ^ event->thread) + 1);
}

typedef struct {
    int64_t since;
    gpointer last_thread; /* that launched the work before; or NULL */
    const gpu_work *next;
} idle_span;

/* What that thread and the one of `next` were doing in it; or NULL. */
const char *occplan_host_doing(occplan_kernels *texts, const timeline *t, idle_span span);

#endif
