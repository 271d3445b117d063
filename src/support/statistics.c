#include "support/statistics.h"

#include <glib.h>
#include <stdlib.h>

int occplan_ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double occplan_quantile(const double *values, size_t count, double fraction)
{
    if (count == 0)
        return 0;
    g_autofree double *sorted = g_memdup2(values, count * sizeof *values);
    qsort(sorted, count, sizeof *sorted, occplan_ascending);
    return sorted[MIN((size_t)(fraction * (double)count), count - 1)];
}
