#ifndef OCCPLAN_EXPLAIN_TIMINGS_H
#define OCCPLAN_EXPLAIN_TIMINGS_H

#include "support/csv.h"

#include <occplan/explain.h>

enum {
    OCCPLAN_MOST_TIMINGS = 1000000
};

/* The median time of points `from` up to, but not including, `to`. */
double occplan_median_time(const occplan_timing *points, size_t from, size_t to);

#endif
