/* Whether some blocks take longer than others, which ones, and what they have in common. */
#include "explain/inquiry.h"

#include "support/statistics.h"

#include <math.h>

enum {
    BINS = 32,
    BLOCKS_NAMED = 3,
    LEAST_DIFFERENCE_NS = 2000
};
static const double NOTABLY_LONGER = 1.3;
static const double CLEAR_PATTERN = 0.7; /* of the variance, or as a correlation */

/* Sums for the variance and the correlation of two figures. */
typedef struct {
    double n, x, y, xx, yy, xy;
} moments;

static void observe(moments *m, double x, double y)
{
    *m = (moments){m->n + 1, m->x + x, m->y + y, m->xx + x * x, m->yy + y * y, m->xy + x * y};
}

/* Adds a group's deviations from its own means. */
static void pool(moments *pooled, const moments *m)
{
    if (m->n == 0)
        return;
    pooled->xx += m->xx - m->x * m->x / m->n;
    pooled->yy += m->yy - m->y * m->y / m->n;
    pooled->xy += m->xy - m->x * m->y / m->n;
}

typedef struct {
    double explained;       /* the share of y's variance that lies between the groups */
    double overall, inside; /* the correlation of x and y: over all, and within the groups */
} grouping;

static double correlation(const moments *pooled)
{
    return pooled->xx > 0 && pooled->yy > 0 ? pooled->xy / sqrt(pooled->xx * pooled->yy) : 0;
}

static grouping compare_groups(const moments *groups, size_t count)
{
    moments all = {0};
    moments inside = {0};
    moments overall = {0};
    double filled = 0;
    for (const moments *g = groups; g < groups + count; g++) {
        all = (moments){all.n + g->n,   all.x + g->x,   all.y + g->y,
                        all.xx + g->xx, all.yy + g->yy, all.xy + g->xy};
        pool(&inside, g);
        filled += g->n > 0;
    }
    pool(&overall, &all);
    /* Small groups differ by chance, which the degrees of freedom allow for. */
    double explained = overall.yy > 0 && all.n >= 2 * filled
                           ? 1 - inside.yy / (all.n - filled) / (overall.yy / (all.n - 1))
                           : 0;
    return (grouping){explained, correlation(&overall), correlation(&inside)};
}

/* A saturated SM serves its oldest blocks first, so in the first wave a block's time follows its
 * place on the SM and not its index. Returns the time of the last place, or 0 if that is not so. */
static double time_of_last_turn(const tenancy *t)
{
    g_autofree moments *places = g_new0(moments, t->room);
    g_autofree uint32_t *arrived = g_new0(uint32_t, t->seen->sm_id_count);
    uint32_t last = 0;
    for (size_t i = 0; i < t->trace->block_count; i++) {
        uint32_t place = arrived[t->blocks[i].sm]++;
        if (place >= t->room)
            continue;
        observe(&places[place], (double)i, (double)block_ns(&t->blocks[i]));
        last = MAX(last, place);
    }
    grouping by_place = compare_groups(places, t->room);
    double last_ns = places[last].y / places[last].n;
    return by_place.explained >= CLEAR_PATTERN && fabs(by_place.inside) < 0.5 &&
                   last_ns >= 1.5 * places[0].y / places[0].n
               ? last_ns
               : 0;
}

block_times occplan_block_times(const tenancy *t, const slot_time *time)
{
    size_t count = t->trace->block_count;
    g_autofree double *durations = g_new(double, count);
    uint64_t midway = time->last_start_ns + (t->seen->last_end_ns - time->last_start_ns) / 2;
    moments late = {0};
    for (size_t i = 0; i < count; i++) {
        durations[i] = (double)block_ns(&t->blocks[i]);
        /* The more of the end a block lasts through, the more it counts. */
        if (t->blocks[i].end_ns >= midway) {
            double weight = (double)(t->blocks[i].end_ns - midway) + 1;
            late.n += weight;
            late.y += weight * durations[i];
        }
    }
    double last_turn = time_of_last_turn(t);
    block_times times = {.short_ns = occplan_quantile(durations, count, 0.1),
                         .median_ns = occplan_median(durations, count),
                         .late_ns = late.y / late.n,
                         .take_turns = last_turn > 0};
    double usual = MAX(times.median_ns, last_turn);
    times.uneven =
        times.late_ns >= NOTABLY_LONGER * usual && times.late_ns - usual >= LEAST_DIFFERENCE_NS;
    return times;
}

static uint32_t coordinate(occplan_dim3 grid, size_t index, int axis)
{
    return (uint32_t)(axis == 0   ? index % grid.x
                      : axis == 1 ? index / grid.x % grid.y
                                  : index / grid.x / grid.y);
}

static const char *block_name(const inquiry *q, size_t index)
{
    occplan_dim3 grid = q->trace->launch->grid;
    if (grid.y == 1 && grid.z == 1)
        return TEXT(q, "%zu", index);
    return TEXT(q, "(%u, %u%s)", coordinate(grid, index, 0), coordinate(grid, index, 1),
                grid.z > 1 ? TEXT(q, ", %u", coordinate(grid, index, 2)) : "");
}

static const char *name_longest(const inquiry *q, const tenancy *t, double least_ns)
{
    g_autofree bool *named = g_new0(bool, t->trace->block_count);
    const char *names = "";
    for (size_t round = 0; round < BLOCKS_NAMED; round++) {
        size_t longest = SIZE_MAX;
        for (size_t i = 0; i < t->trace->block_count; i++)
            if (!named[i] &&
                (longest == SIZE_MAX || block_ns(&t->blocks[i]) > block_ns(&t->blocks[longest])))
                longest = i;
        if (longest == SIZE_MAX || (round && (double)block_ns(&t->blocks[longest]) < least_ns))
            break;
        named[longest] = true;
        names = TEXT(q, "%s%s%s with %.1f us", names, round ? ", " : "", block_name(q, longest),
                     (double)block_ns(&t->blocks[longest]) / 1e3);
    }
    return names;
}

static const moments *slowest_of(const moments *groups, size_t count)
{
    const moments *slowest = groups;
    for (const moments *g = groups; g < groups + count; g++)
        slowest = slowest->n == 0 || g->y * slowest->n > slowest->y * g->n ? g : slowest;
    return slowest;
}

typedef struct {
    int axis;
    grouping fit;
    uint32_t longest_at;
} trend;

static trend trend_along(const tenancy *t, int axis)
{
    occplan_dim3 grid = t->trace->launch->grid;
    uint64_t size = (const uint32_t[]){grid.x, grid.y, grid.z}[axis];
    moments bins[BINS] = {0};
    for (size_t i = 0; i < t->trace->block_count; i++) {
        uint64_t at = coordinate(grid, i, axis);
        observe(&bins[at * BINS / size], (double)at, (double)block_ns(&t->blocks[i]));
    }
    const moments *longest = slowest_of(bins, BINS);
    return (trend){axis, compare_groups(bins, BINS), (uint32_t)(longest->x / longest->n)};
}

static double strength(trend along)
{
    return MAX(along.fit.explained, along.fit.overall * along.fit.overall);
}

/* The slowest SM, if a block's time follows its SM; otherwise -1. */
static ptrdiff_t find_slow_sm(const tenancy *t)
{
    size_t count = t->seen->sm_id_count;
    g_autofree moments *sms = g_new0(moments, count);
    for (size_t i = 0; i < t->trace->block_count; i++)
        observe(&sms[t->blocks[i].sm], 0, (double)block_ns(&t->blocks[i]));
    return compare_groups(sms, count).explained >= CLEAR_PATTERN ? slowest_of(sms, count) - sms
                                                                 : -1;
}

/* NULL unless the times repeat along the index. */
static const char *describe_period(const inquiry *q, const tenancy *t)
{
    for (size_t period = 2; period <= BINS && 4 * period <= t->trace->block_count; period++) {
        moments places[BINS] = {0};
        for (size_t i = 0; i < t->trace->block_count; i++)
            observe(&places[i % period], 0, (double)block_ns(&t->blocks[i]));
        if (compare_groups(places, period).explained >= CLEAR_PATTERN)
            return TEXT(
                q,
                "A block's time repeats with its index, and is longest where index %% %zu is %td.",
                period, slowest_of(places, period) - places);
    }
    return NULL;
}

typedef struct {
    const char *words, *fix;
    bool found;
} pattern;

static pattern find_pattern(const inquiry *q, const tenancy *t)
{
    trend best = trend_along(t, 0);
    for (int axis = 1; axis < 3; axis++) {
        trend other = trend_along(t, axis);
        best = strength(other) > strength(best) ? other : best;
    }
    char axis = "xyz"[best.axis];
    static const char split[] = "Split the long blocks' work among more blocks.";
    if (t->trace->block_count >= 8 && fabs(best.fit.overall) >= CLEAR_PATTERN) {
        bool grows = best.fit.overall > 0;
        bool queued = t->trace->block_count > q->planned->concurrent_blocks;
        return (pattern){TEXT(q, "A block's time %s with blockIdx.%c (correlation %.2f).",
                              grows ? "grows" : "falls", axis, best.fit.overall),
                         TEXT(q, "Give each block one long and one short piece of the work%s.",
                              grows && queued
                                  ? ", or reverse the index so that the long blocks start first"
                                  : ""),
                         true};
    }
    if (best.fit.explained >= 0.25)
        return (pattern){TEXT(q, "A block's time depends on blockIdx.%c, and is longest near %u.",
                              axis, best.longest_at),
                         "Deal the work out to the blocks in smaller, interleaved pieces.", true};
    const char *period = describe_period(q, t);
    ptrdiff_t slow_sm = find_slow_sm(t);
    if (period)
        return (pattern){TEXT(q, "%s%s", period,
                              slow_sm < 0 ? ""
                                          : " The time also depends on the SM, and the trace "
                                            "cannot tell which is the cause."),
                         "Give each block one long and one short piece of the work.", slow_sm < 0};
    if (slow_sm >= 0)
        return (pattern){
            TEXT(q, "A block's time depends on which SM ran it, and SM %td is the slowest.",
                 slow_sm),
            "Look for other work on the slow SMs, or use smaller blocks so that the "
            "fast SMs take more of them.",
            false};
    return (pattern){"A block's time has no trend along its index.", split, false};
}

occplan_finding *occplan_blame_uneven(inquiry *q, const tenancy *t, const block_times *times)
{
    size_t long_ones = 0;
    for (size_t i = 0; i < t->trace->block_count; i++)
        long_ones += (double)block_ns(&t->blocks[i]) > 2 * times->median_ns;
    pattern found = find_pattern(q, t);
    bool clear = !times->take_turns &&
                 (times->uneven || found.found || times->median_ns >= 2 * times->short_ns);
    occplan_finding *finding =
        CAUSE(q, CODE_UNEVEN_BLOCKS, clear ? OCCPLAN_MEASURED : OCCPLAN_POSSIBLE,
              "Blocks take unequal times, so slots stand empty while the long ones finish.");
    finding->evidence = TEXT(
        q, "The median block took %.1f us%s. The longest blocks, by blockIdx, were %s. %s%s",
        times->median_ns / 1e3,
        long_ones
            ? TEXT(q, ", and %zu of %zu took over twice that", long_ones, t->trace->block_count)
            : "",
        name_longest(q, t, long_ones ? 2 * times->median_ns : 0), found.words,
        times->take_turns ? " Equal blocks look the same when a saturated SM serves the oldest "
                            "first, and then no time is lost."
        : clear           ? ""
                          : " Equal blocks differ this much when they compete for memory.");
    finding->experiment = "Run one long and one short block alone. If they then take equally long, "
                          "their work is equal and something else slowed the long one.";
    finding->fix =
        clear ? found.fix : TEXT(q, "This helps only if the blocks' work differs. %s", found.fix);
    return finding;
}
