/* What a recorded run can lack. The injected library includes this too, so it needs no GLib. */
#ifndef OCCPLAN_READERS_TIMELINES_GAPS_H
#define OCCPLAN_READERS_TIMELINES_GAPS_H

typedef enum {
#define GAP(constant, ...) GAP_##constant,
#include "readers/timelines/gaps.def"
#undef GAP
    GAP_COUNT
} run_gap;

/* After the others, each process is whole up to some moment. */
#define GAPS_THAT_LOSE_TIMES                                                                       \
    (~(uint64_t)(1U << GAP_ENDED_ABRUPTLY | 1U << GAP_OUTLIVED | 1U << GAP_GRIDS_DROPPED |         \
                 1U << GAP_NO_WAITS))

enum {
    RUN_FILE_VERSION = 1
};

const char *occplan_gap_spelling(run_gap gap);

#endif
