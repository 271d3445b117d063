/* All the time from each GPU's first work to its last, and why it waited. Its size does not depend
 * on how long that was. Times are in microseconds. */
#ifndef OCCPLAN_READERS_TIME_ACCOUNT_H
#define OCCPLAN_READERS_TIME_ACCOUNT_H

#include "readers/kernels.h"

typedef enum {
    TIME_KERNELS,
    TIME_COPIES,
    TIME_LAUNCH_BOUND, /* from here on, the GPU is idle */
    TIME_ROUND_TRIPS,
    TIME_HOST_WORK,
    TIME_UNKNOWN_WAIT,
    TIME_USES
} time_use;

enum {
    MOST_TIMED_GPUS = 1024,
    MOST_LONG_WAITS = 3,
    MOST_SLICES = 256
};

static inline const char *time_use_name(time_use use)
{
    return (const char *[]){"kernels",     "copies",    "launch_bound",
                            "round_trips", "host_work", "unknown_wait"}[use];
}

typedef struct {
    double whole, spent[TIME_USES];
} time_split;

static inline void add_time(time_split *split, time_use use, double microseconds)
{
    split->whole += microseconds;
    split->spent[use] += microseconds;
}

static inline void add_split(time_split *split, const time_split *more)
{
    for (time_use use = 0; use < TIME_USES; use++)
        add_time(split, use, more->spent[use]);
}

typedef struct {
    time_use cause;
    double at, microseconds;
    int64_t device;
    bool in_start_up;
    const char *host; /* what that was doing; or NULL */
    const char *next; /* the operator or kernel that ended it; or NULL */
} long_wait;

typedef struct {
    int64_t device;         /* -1: unknown */
    const char *name;       /* or NULL */
    double start;           /* after the first GPU's */
    time_split all, steady; /* the latter is what follows any start-up */
    double queued;          /* the steady unknown wait for work that was launched long before */
    double profiler;        /* the waiting in which that was seen to work */
    bool autotunes;         /* in the start-up */
    size_t slice_count, wait_count;
    time_split slices[MOST_SLICES];       /* of `all`, in order; all but the last are equal */
    long_wait waits[MOST_LONG_WAITS + 1]; /* with the longest of any start-up */
} gpu_time;

typedef struct {
    double launches, microseconds;
    double squares; /* of the launches' times, added up; -1: unknown */
} time_sum;

static inline void add_launches(time_sum *sum, time_sum more)
{
    *sum = (time_sum){sum->launches + more.launches, sum->microseconds + more.microseconds,
                      MIN(sum->squares, more.squares) < 0 ? -1 : sum->squares + more.squares};
}

/* The timed launches of one kernel with the same sizes, by one operator with the same shapes. */
typedef struct {
    const occplan_kernel *kernel; /* NULL for whole graphs */
    const char *operator_name, *shapes;
    time_sum all, steady;
} counted_part;

struct time_account {
    GArray *gpus;
    GPtrArray *parts;     /* in the order in which they came */
    GHashTable *part_set; /* the same */
    uint64_t host_events;
};

/* account.c */
time_account *occplan_account_new(void);
void occplan_account_free(time_account *account);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(time_account, occplan_account_free)
void occplan_account_add_part(time_account *account, const counted_part *part);

/* A set of what starts with a counted_part. Equal texts must have one address. */
GHashTable *occplan_part_set_new(void);

#endif
