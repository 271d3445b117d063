/* The accounts of some recordings, as one. */
#ifndef OCCPLAN_ANSWERS_TIME_ELAPSED_H
#define OCCPLAN_ANSWERS_TIME_ELAPSED_H

#include "answers/kernels/survey.h"
#include "readers/time/account.h"

typedef struct {
    double microseconds;
    time_split all, steady; /* of all GPUs, added up */
    GArray *gpus, *waits;
    double queued;         /* the steady unknown wait for work that was launched long before */
    double longest_wait;   /* in the steady state */
    double profiler;       /* the waiting in which it was seen to work */
    double with_recording; /* that, and a guess at what recording the host's events cost */
    bool autotunes;
} elapsed;

static inline const gpu_time *gpu_time_at(const elapsed *e, size_t index)
{
    return &g_array_index(e->gpus, gpu_time, index);
}

static inline double share_in(const time_split *split, time_use use)
{
    return split->whole > 0 ? split->spent[use] / split->whole : 0;
}

static inline double idle_in(const time_split *split)
{
    return MAX(split->whole - split->spent[TIME_KERNELS] - split->spent[TIME_COPIES], 0);
}

static inline double start_up_of(const elapsed *e)
{
    return e->all.whole - e->steady.whole;
}

/* The use with the `rank`th most time. */
static inline time_use ranked_use(const time_split *split, size_t rank)
{
    for (time_use use = 0; use < TIME_USES; use++) {
        size_t ahead = 0;
        for (time_use other = 0; other < TIME_USES; other++)
            ahead += split->spent[other] > split->spent[use] ||
                     (split->spent[other] == split->spent[use] && other < use);
        if (ahead == rank)
            return use;
    }
    return TIME_UNKNOWN_WAIT;
}

/* elapsed.c. NULL unless each of the `occplan_kernels` has an account. */
elapsed *occplan_elapsed_new(survey *s, const occplan_kernels *const *recordings, size_t count);
/* Makes all of it the steady state. */
void occplan_forget_start_up(elapsed *e);
void occplan_elapsed_free(elapsed *e);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(elapsed, occplan_elapsed_free)

/* parts.c */

/* Either sum of a counted_part. */
typedef struct {
    const occplan_kernel *kernel; /* NULL for whole graphs */
    const char *operator_name, *shapes;
    double launches, microseconds;
    double squares; /* of the launches' times, added up; -1: unknown */
} time_part;

/* Those of a recording, with the most time first. With `e`, they are those of its steady state. */
GArray *occplan_list_parts(const occplan_kernels *kernels, const elapsed *e);

#endif
