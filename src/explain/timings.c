/* Finding the steps in a noisy curve of time against block count. */
#include "explain/timings.h"

#include "model/arithmetic.h"
#include "support/statistics.h"

#include <math.h>
#include <stdlib.h>

enum {
    LEAST_POINTS = 2,
    WIDEST_WINDOW = 8
};

/* A smaller rise is never called a step, however clean the data. */
static const double LEAST_STEP = 0.12;

static const double ASSUMED_NOISE = 0.03;

static int by_blocks(const void *left, const void *right)
{
    const occplan_timing *a = left;
    const occplan_timing *b = right;
    return THREE_WAY(a->blocks, b->blocks);
}

double occplan_median_time(const occplan_timing *points, size_t from, size_t to)
{
    g_autofree double *times = g_new(double, to - from);
    for (size_t i = from; i < to; i++)
        times[i - from] = points[i].time;
    return occplan_median(times, to - from);
}

static size_t merge_repeats(occplan_timing *points, size_t count)
{
    qsort(points, count, sizeof *points, by_blocks);
    size_t kept = 0;
    for (size_t from = 0, to = 0; from < count; from = to) {
        while (to < count && points[to].blocks == points[from].blocks)
            to++;
        points[kept++] =
            (occplan_timing){points[from].blocks, occplan_median_time(points, from, to)};
    }
    return kept;
}

/* From the differences of neighbours, which the few steps and outliers hardly touch. Few points
 * have many steps among them, so a lower quantile serves there. Each divisor is that quantile of
 * |x - y| for normal x and y. */
static double scatter(const double *logs, size_t count)
{
    g_autofree double *differences = g_new(double, count - 1);
    for (size_t i = 0; i + 1 < count; i++)
        differences[i] = fabs(logs[i + 1] - logs[i]);
    return count >= 24 ? occplan_median(differences, count - 1) / 0.954
                       : occplan_quantile(differences, count - 1, 0.25) / 0.451;
}

typedef struct {
    const double *logs;
    size_t count, window;
} curve;

/* The levels just before and just after the gap that follows point `at`. */
static double level_before(const curve *c, size_t at)
{
    size_t width = MIN(c->window, at + 1);
    return occplan_median(c->logs + at + 1 - width, width);
}

static double level_after(const curve *c, size_t at)
{
    return occplan_quantile(c->logs + at + 1, MIN(c->window, c->count - at - 1), 0.49);
}

/* Medians blur an edge over half a window; the split that fits the two levels best is sharp. */
static size_t sharpest_gap(const curve *c, size_t around, double low, double high)
{
    size_t first = around - MIN(around, c->window);
    size_t best = around;
    double least_misfit = INFINITY;
    double misfit = 0;
    for (size_t at = first; at <= MIN(around + c->window, c->count - 2); at++) {
        double value = CLAMP(c->logs[at], low, high);
        misfit += (value - low) - (high - value);
        if (misfit < least_misfit) {
            least_misfit = misfit;
            best = at;
        }
    }
    return best;
}

/* On a ramp the time climbs as much beside the gap as across it. */
static bool is_sudden(const curve *c, size_t at, double rise, double noise)
{
    return c->logs[at + 1] - c->logs[at] > rise / 2 - 3 * noise;
}

/* A lone slow or fast run comes back; a step stays. */
static bool lasts(const curve *c, size_t at, double middle)
{
    size_t after = MIN(MAX(2 * c->window, 3), c->count - at - 1);
    size_t before = MIN(MAX(2 * c->window, 3), at + 1);
    return (after >= 2 || c->window == 1) && (before >= 2 || c->window == 1) &&
           occplan_quantile(c->logs + at + 1, after, 0.49) > middle &&
           occplan_median(c->logs + at + 1 - before, before) < middle;
}

static bool grows_with_blocks(const occplan_timing *from, const occplan_timing *to)
{
    return log(to->time / from->time) > 0.6 * log((double)to->blocks / (double)from->blocks);
}

/* A time in proportion to the blocks rises steeply, by ratio, among the first few. */
static bool is_proportional(const occplan_timings *timings, size_t at, size_t reach)
{
    const occplan_timing *point = &timings->points[at];
    size_t after = MIN(reach, timings->count - at - 2);
    return after && grows_with_blocks(point + 1, point + 1 + after) &&
           (at ? grows_with_blocks(point - MIN(reach, at), point) : point->blocks == 1);
}

static void find_steps(occplan_timings *timings)
{
    size_t count = timings->count;
    g_autofree double *logs = g_new0(double, count);
    for (size_t i = 0; i < count; i++)
        logs[i] = log(timings->points[i].time);
    /* Among a handful of points, the steps would be taken for noise. */
    double noise = timings->noise = MIN(scatter(logs, count), count < 5 ? ASSUMED_NOISE : INFINITY);
    const curve c = {logs, count, CLAMP(count / 8, 1, noise > 0.04 ? WIDEST_WINDOW : 3)};
    double least_rise = MAX(log1p(LEAST_STEP), 6 * noise / sqrt((double)c.window));
    size_t *steps = g_new(size_t, count);
    for (size_t at = 0; at + 1 < count; at++) {
        if (level_after(&c, at) - level_before(&c, at) < least_rise)
            continue;
        size_t gap = at;
        for (int pass = 0; pass < 2 && c.window > 1; pass++)
            gap = sharpest_gap(&c, gap, level_before(&c, gap), level_after(&c, gap));
        double low = level_before(&c, gap);
        double high = level_after(&c, gap);
        bool is_new = timings->step_count == 0 || gap >= steps[timings->step_count - 1] + c.window;
        if (is_new && high - low >= least_rise && is_sudden(&c, gap, high - low, noise) &&
            lasts(&c, gap, (low + high) / 2) && !is_proportional(timings, gap, 3 * c.window))
            steps[timings->step_count++] = gap;
    }
    timings->steps = steps;
}

occplan_status occplan_timings_new(const occplan_timing *points, size_t count,
                                   occplan_timings **timings, occplan_error *error)
{
    if ((count && !points) || !timings)
        return BAD_INPUT(error, "the points or the output is NULL");
    if (count > OCCPLAN_MOST_TIMINGS)
        return BAD_INPUT(error, "more than the limit of %d timings", OCCPLAN_MOST_TIMINGS);
    for (size_t i = 0; i < count; i++)
        if (points[i].blocks == 0 || points[i].blocks > INT32_MAX || !(points[i].time > 0) ||
            !isfinite(points[i].time))
            return BAD_INPUT(error, "points[%zu]: needs 1 to %d blocks and a time above 0", i,
                             INT32_MAX);
    g_autofree occplan_timing *merged = g_memdup2(points, count * sizeof *points);
    count = count ? merge_repeats(merged, count) : 0;
    if (count < LEAST_POINTS)
        return BAD_INPUT(error, "has times for %zu block count%s; comparing takes at least %d",
                         count, count == 1 ? "" : "s", LEAST_POINTS);
    *timings = g_new0(occplan_timings, 1);
    (*timings)->points = g_steal_pointer(&merged);
    (*timings)->count = count;
    find_steps(*timings);
    return OCCPLAN_OK;
}

void occplan_timings_free(occplan_timings *timings)
{
    if (!timings)
        return;
    g_free((void *)timings->points);
    g_free((void *)timings->steps);
    g_free(timings);
}
