/* Going through one GPU's work in the order in which it started. */
#ifndef OCCPLAN_READERS_TIME_WALK_H
#define OCCPLAN_READERS_TIME_WALK_H

#include "readers/time/waiting.h"

typedef struct {
    long_wait wait; /* whose length is 0 in a free place */
    idle_span span; /* whose `next` is NULL once the wait has its names */
} ranked_wait;

/* What a start-up is told apart by. */
typedef struct {
    time_split split;
    double queued, stalls;
    bool autotunes;
} progress;

typedef struct {
    occplan_kernels *texts;
    gpu_time gpu;
    int64_t origin, slice_width, latest_start, busy_until, kernels_until;
    gpointer last_thread; /* that launched the work that ends at `busy_until` */
    double late;          /* the time of work that came out of order */
    progress now, start_up;
    uint64_t start_ups; /* how often the end of that has moved */
    double pending, best_excess;
    bool was_autotuning;
    GHashTable *builds; /* those seen, and whether each autotunes */
    GHashTable *part_set;
    GPtrArray *parts;
    ranked_wait early[MOST_LONG_WAITS], steady[MOST_LONG_WAITS]; /* the longest first */
} walk;

walk occplan_walk_from(const gpu_work *first, occplan_kernels *texts);
void occplan_walk_clear(walk *w);

/* `left` counts it and the GPU's work that is known to follow. */
void occplan_walk_take(walk *w, const host_states *host, const gpu_work *work, size_t left);

/* Call it before the timeline of that work changes. */
void occplan_walk_name_waits(walk *w, const timeline *t);

/* Adds its GPU and its parts. */
void occplan_walk_sum_up(walk *w, time_account *account);

static inline bool has_computed(const walk *w)
{
    return w->parts->len && w->now.split.whole > 0;
}

#endif
