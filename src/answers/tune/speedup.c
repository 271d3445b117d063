#include "answers/tune/speedup.h"

#include "support/statistics.h"

#include <glib.h>
#include <math.h>

static const double EACH_TAIL = 0.005;
static const double LEAST_GAIN = 1.04;
static const double LEAST_SURE_GAIN = 1.02;

/* How many of the sorted values lie below the median's interval. Each falls on either side of the
 * true median as a coin does, whatever the noise is like. */
static size_t left_out(size_t count)
{
    double chance = pow(0.5, (double)count);
    double tail = chance;
    size_t below = 0;
    while ((tail += chance *= (double)(count - below) / (double)(below + 1)) <= EACH_TAIL)
        below++;
    return below;
}

speedup speedup_of(const timing_pair *pairs, size_t count)
{
    g_autofree double *times = g_new(double, count);
    g_autofree double *ratios = g_new(double, count);
    for (size_t i = 0; i < count; i++) {
        times[i] = pairs[i].form;
        ratios[i] = pairs[i].form > 0 ? pairs[i].original / pairs[i].form : 1;
    }
    speedup s = {occplan_median(times, count), .ratio = occplan_median(ratios, count)};
    if (count >= LEAST_PAIRS) {
        double below = ((double)left_out(count) + 0.5) / (double)count;
        s.low = occplan_quantile(ratios, count, below);
        s.high = occplan_quantile(ratios, count, 1 - below);
    }
    return s;
}

bool is_clear_gain(speedup s, double toll)
{
    return s.ratio >= LEAST_GAIN * toll && s.low >= LEAST_SURE_GAIN;
}
