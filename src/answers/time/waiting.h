/* Why a GPU had nothing to do, going by what the host did. */
#ifndef OCCPLAN_ANSWERS_TIME_WAITING_H
#define OCCPLAN_ANSWERS_TIME_WAITING_H

#include "answers/time/elapsed.h"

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

/* What the threads of `last` and `next` were doing in between; or NULL. */
const char *occplan_host_doing(survey *s, const timeline *t, int64_t since, const gpu_work *last,
                               const gpu_work *next);

#endif
