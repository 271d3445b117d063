/* What became slower or faster between two recordings. Times are in microseconds, and are for as
 * much work as the older one did. */
#ifndef OCCPLAN_ANSWERS_COMPARE_DIFFERENCE_H
#define OCCPLAN_ANSWERS_COMPARE_DIFFERENCE_H

#include "answers/time/elapsed.h"

typedef enum {
    CHANGE_SAME,
    CHANGE_SLOWER,
    CHANGE_FASTER,
    CHANGE_UNCLEAR,
    CHANGE_ADDED,
    CHANGE_REMOVED
} change_verdict;

static inline const char *change_verdict_name(change_verdict verdict)
{
    return (const char *[]){"same", "slower", "faster", "unclear", "added", "removed"}[verdict];
}

typedef struct {
    double before, after; /* -1: it is not there */
    double noise;         /* of their difference */
    change_verdict verdict;
} time_pair;

/* One side of a change. */
typedef struct {
    const occplan_kernel *kernel; /* the one that says most about the change; or NULL */
    const char *name, *shapes;    /* of that kernel, and of its operator's inputs */
    int64_t blocks_per_sm;        /* -1: unknown */
    double launches;              /* of all its kernels */
} change_side;

typedef struct {
    const char *name; /* of an operator, or else of a kernel */
    bool is_operator;
    time_pair time;
    change_side sides[2];
    GPtrArray *with; /* a phrase for each thing that changed with it */
} time_change;

typedef struct {
    GArray *changes;
    time_pair kernels;    /* without those that wait for other GPUs */
    double communication; /* the older one's time in those */
    time_pair whole;      /* the elapsed time */
    double unrepeated;    /* what dividing by the length takes from launches that come only once */
    double length;        /* how many times the newer one repeats the older's work */
    elapsed *times[2];    /* each may be NULL */
    occplan_findings *findings;
    const char *unfair;  /* why no gate can judge it; or NULL */
    double max_slowdown; /* in percent; -1 without a gate */
    const char *failure; /* of that gate; or NULL */
} time_difference;

static inline const time_change *change_at(const time_difference *d, size_t index)
{
    return &g_array_index(d->changes, time_change, index);
}

static inline bool is_clear(time_pair pair)
{
    return pair.verdict == CHANGE_SLOWER || pair.verdict == CHANGE_FASTER;
}

static inline double growth_of(time_pair pair)
{
    return MAX(pair.after, 0) - MAX(pair.before, 0);
}

/* difference.c. Both must outlive the result. */
time_difference *occplan_compare_times(survey *s, const occplan_kernels *before,
                                       const occplan_kernels *after);
void occplan_time_difference_free(time_difference *d);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(time_difference, occplan_time_difference_free)

/* Why it fails a gate of so many percent; or NULL. */
const char *occplan_slowdown_failure(survey *s, const time_difference *d, double percent);

/* matching.c */

/* The parts that do one job, in the older recording and in the newer. */
typedef struct {
    const char *name;
    bool is_operator;
    GPtrArray *parts[2]; /* with the most time first */
} counterparts;

GPtrArray *occplan_match_parts(survey *s, GArray *const parts[2]);

/* The same for one kernel, whichever tool wrote its name. */
const char *occplan_part_name(survey *s, const time_part *part, bool without_arguments);

/* sides.c. Fills in the sides, whose launches it must have, and what changed with them. `blocks`
 * has one more than the blocks per SM of each kernel. */
void occplan_describe_change(survey *s, const counterparts *c, GHashTable *blocks,
                             time_change *change);

#endif
