/* When each thing happened, on the GPUs and on the host. Times are in nanoseconds. */
#ifndef OCCPLAN_READERS_TIME_TIMELINE_H
#define OCCPLAN_READERS_TIME_TIMELINE_H

#include "readers/time/account.h"

typedef enum {
    HOST_CALL,     /* of CUDA */
    HOST_OPERATOR, /* of a framework */
    HOST_RANGE,    /* anything else that has a name */
    HOST_PROFILER  /* the profiler's own work */
} host_kind;

/* Texts are from occplan_kernels_keep. */
typedef struct {
    int64_t start, end;
    const char *name;
    union {
        int64_t correlation; /* of a call; -1: none */
        const char *shapes;  /* of an operator's input tensors, as "64x8,8,"; or NULL */
    };
    uint32_t process;
    uint32_t thread : 30, kind : 2;
} host_event;

typedef enum {
    WORK_KERNEL,
    WORK_GRAPH, /* a whole one, whose kernels are not listed */
    WORK_COPY,  /* or a memset */
    WORK_READBACK
} work_kind;

typedef struct {
    int64_t start, end;
    int64_t correlation;    /* -1: none */
    const host_event *call; /* once linked; NULL: unknown */
    union {
        const occplan_kernel *const *future_kernel; /* until the tally is finished */
        const occplan_kernel *kernel;
    };
    const char *operator_name, *shapes; /* or NULL */
    int32_t device;
    uint32_t process : 29, kind : 2, taken : 1;
} gpu_work;

struct timeline {
    GArray *work; /* once linked, by device and then by start */
    GArray *host;
    uint64_t host_events; /* with those too brief to keep */
    bool spoilt;          /* some work has no time, or there is too much of it */
    bool lacks_waits;     /* it does not show when the host waits for the GPU */
};

timeline *occplan_timeline_new(void);
void occplan_timeline_free(timeline *t);
void occplan_timeline_add_work(timeline *t, gpu_work work);
void occplan_timeline_add_host(timeline *t, host_event event);

/* Gives each piece of work the call that launched it, and the operator around that call. */
void occplan_timeline_link(timeline *t);

/* CUPTI also counts as its overhead what the program would wait for anyway. */
host_kind occplan_overhead_kind(const char *name);

/* A brief range explains no long wait. */
static inline bool is_worth_keeping(host_event event)
{
    return event.kind != HOST_RANGE || (uint64_t)event.end - (uint64_t)event.start >= 50000;
}

static inline const gpu_work *work_at(const timeline *t, size_t index)
{
    return &g_array_index(t->work, gpu_work, index);
}

static inline const host_event *host_event_at(const timeline *t, size_t index)
{
    return &g_array_index(t->host, host_event, index);
}

#endif
