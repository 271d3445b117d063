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

#endif
