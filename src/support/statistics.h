#ifndef OCCPLAN_SUPPORT_STATISTICS_H
#define OCCPLAN_SUPPORT_STATISTICS_H

#include <stddef.h>

/* Orders doubles, for qsort and bsearch. */
int occplan_ascending(const void *a, const void *b);

/* The value that `fraction` of them are below; 0 when there are none. The input keeps its order. */
double occplan_quantile(const double *values, size_t count, double fraction);

/* Of an even count, the upper of the middle two. */
static inline double occplan_median(const double *values, size_t count)
{
    return occplan_quantile(values, count, 0.5);
}

#endif
