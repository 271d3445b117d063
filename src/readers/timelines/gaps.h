/* What a recorded run can lack. The injected library includes this too, so it needs no GLib. */
#ifndef OCCPLAN_READERS_TIMELINES_GAPS_H
#define OCCPLAN_READERS_TIMELINES_GAPS_H

typedef enum {
#define GAP(constant, ...) GAP_##constant,
#include "readers/timelines/gaps.def"
#undef GAP
    GAP_COUNT
} run_gap;

enum {
    RUN_FILE_VERSION = 1
};

const char *occplan_gap_spelling(run_gap gap);

#endif
