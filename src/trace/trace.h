#ifndef OCCPLAN_TRACE_TRACE_H
#define OCCPLAN_TRACE_TRACE_H

#include "support/error.h"

#include <occplan/trace.h>

enum {
    OCCPLAN_TRACE_VERSION = 1,
    OCCPLAN_TRACE_FILE_LIMIT = 64 << 20
};

/* Free its peak_by_sm with g_free. */
occplan_trace_summary occplan_summary_of(const occplan_trace *trace);

static inline uint64_t block_ns(const occplan_block_record *block)
{
    return block->end_ns - block->start_ns;
}

static inline uint64_t earliest_start(const occplan_block_record *blocks, size_t count)
{
    uint64_t earliest = UINT64_MAX;
    for (size_t i = 0; i < count; i++)
        earliest = MIN(earliest, blocks[i].start_ns);
    return earliest;
}

static inline void count_times_from(uint64_t origin, occplan_block_record *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        blocks[i].start_ns -= origin;
        blocks[i].end_ns -= origin;
    }
}

#endif
