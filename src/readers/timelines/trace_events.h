/* Traces in Chrome's JSON, from the profilers of PyTorch and JAX. */
#ifndef OCCPLAN_READERS_TIMELINES_TRACE_EVENTS_H
#define OCCPLAN_READERS_TIMELINES_TRACE_EVENTS_H

#include "readers/timelines/tally.h"

typedef enum {
    KEY_OTHER,
    KEY_EVENTS,
    KEY_DEVICES,
    KEY_ARGUMENTS,
    KEY_GRID, /* from here on, each is kept as text */
    KEY_BLOCK,
    KEY_SHAPES,
    KEY_NAME,
    KEY_CATEGORY,
    KEY_PHASE,
    KEY_START,
    KEY_DURATION,
    KEY_PROCESS,
    KEY_THREAD,
    KEY_CORRELATION,
    KEY_DEVICE,
    KEY_REGS,
    KEY_SMEM,
    KEY_ID,
    KEY_MAJOR,
    KEY_MINOR,
    KEY_SMS,
    KEY_WARP_SIZE,
    KEY_SCOPE,
    KEY_HLO_OP,
    KEY_KERNEL_DETAILS,
    KEY_COPY_DETAILS,
    KEY_CALLED_DEVICE,
    KEY_COUNT
} trace_key;

/* An event or a device. Numbers stay text until it proves to be wanted. */
typedef struct {
    GString *texts[KEY_COUNT]; /* a list of sizes is "2x1x1," */
    uint32_t given;            /* a bit for each key; the other texts are stale */
} trace_element;

static inline const char *text_of(const trace_element *e, trace_key key)
{
    return e->given >> key & 1 ? e->texts[key]->str : "";
}

typedef struct {
    occplan_kernels *kernels;
    tally *tally;
    GHashTable *xla_devices; /* one more than the number of each, by its process */
    size_t launches, sized;
    bool is_torch, is_xla;
} trace_contents;

/* trace_contents.c */

occplan_status occplan_take_event(trace_contents *t, const trace_element *e, occplan_error *error);
occplan_status occplan_take_device(trace_contents *t, const trace_element *e, size_t index,
                                   occplan_error *error);
occplan_status occplan_finish_trace(trace_contents *t, occplan_error *error);

#endif
