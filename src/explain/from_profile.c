/* Explaining an achieved occupancy. A profiler gives only averages, so the grid's part is worked
 * out for equal blocks, and what lies beyond it has suspects but no proof. */
#include "explain/inquiry.h"

#include <math.h>

enum {
    LAUNCH_NS = 4000 /* of a profiled kernel's duration, on Hopper, in which no block runs */
};

/* The profiler's average runs a point or so over what is possible. */
static const double MEASURING_ERROR = 0.02;

static const double MOST_LEFT_BY_CLUSTERS = 0.25; /* of the SMs, where their groups are unknown */

/* What equal blocks would give, each as a share of the whole. */
typedef struct {
    double waves;              /* 0: unknown, and then the grid is taken to be large */
    double slots, sm_activity; /* that they fill; and of the SMs' time with a block */
} expectation;

static expectation expect(const inquiry *q)
{
    double waves = q->planned->waves > 0 ? q->planned->waves : q->seen->waves;
    if (waves <= 0)
        return (expectation){0, 1, 1};
    double rounds = ceil(waves);
    double last_load = (waves - (rounds - 1)) * q->planned->blocks_per_sm;
    return (expectation){waves, waves / rounds, (rounds - 1 + MIN(last_load, 1)) / rounds};
}

static void blame_grid(inquiry *q, expectation equal)
{
    uint64_t capacity = q->planned->concurrent_blocks;
    if (q->planned->waves > 0 && equal.waves < 1) {
        occplan_blame_small_grid(q, capacity);
    } else if (equal.waves < 1) {
        occplan_finding *finding = CAUSE(
            q, CODE_SMALL_GRID, OCCPLAN_CERTAIN, "The grid is too small: it is %s%.2f of a wave%s.",
            equal.waves < 0.01 ? "under " : "", MAX(equal.waves, 0.01),
            equal.sm_activity < 0.9 ? ", so there are SMs that stay idle" : "");
        finding->fix = "Share the work among enough blocks for a whole wave. With --gpu or --sms, "
                       "occplan says how many.";
    } else if (!occplan_note_wave_tail(dim_count(q->launch->grid), capacity, q->causes)) {
        CAUSE(q, CODE_WAVE_TAIL, OCCPLAN_CERTAIN,
              "The grid is %.2f waves, so the last leaves slots empty.", equal.waves)
            ->fix = "Make the grid a whole number of waves, or use more, shorter blocks.";
    }
}

static void suspect(inquiry *q, finding_code code, const char *message, const char *fix)
{
    CAUSE(q, code, OCCPLAN_POSSIBLE, "%s", message)->fix = fix;
}

static void admit_gap(inquiry *q, expectation equal, double block_ns, bool uneven_is_named)
{
    double expected = q->planned->occupancy * equal.slots / equal.sm_activity;
    occplan_finding *finding = CAUSE(
        q, CODE_UNEXPLAINED, OCCPLAN_CERTAIN, "Achieved occupancy is %.0f%%, and %s.",
        100 * q->seen->achieved_occupancy,
        equal.waves <= 0 ? "without the grid and the SM count it is unknown how much of the "
                           "shortfall the grid causes"
        : expected > 0.95 * q->planned->occupancy
            ? "neither the grid nor the last wave explains it"
            : TEXT(q, "the grid and the last wave explain only a fall to %.0f%%", 100 * expected));
    finding->evidence = "A profile has only averages, which cannot tell the suspects below apart.";
    finding->experiment = TRACE_IT;
    if (q->planned->warps_per_block > 1)
        suspect(q, CODE_EARLY_EXIT, "Some warps of a block end long before the others.",
                "Spread each block's work evenly over its warps, or use smaller blocks.");
    /* One block for each SM leaves no average below its own. */
    if (q->planned->blocks_per_sm > 1 && !uneven_is_named)
        suspect(q, CODE_UNEVEN_BLOCKS,
                "Blocks end at different times, because their work differs or because they take "
                "turns on a saturated SM.",
                "If their work differs, split the long ones. If they only take turns, no time is "
                "lost.");
    if (block_ns == 0 && (equal.waves > 1 || equal.waves == 0))
        occplan_blame_brevity(q, OCCPLAN_POSSIBLE,
                              "The profile lacks the kernel's duration (section SpeedOfLight).");
}

static const char *lead_of_verdict(const inquiry *q)
{
    if (has_cause(q))
        return occplan_describe_use(q);
    if (q->seen->sm_activity > 0)
        return TEXT(q, "No problem was found: warps filled %.0f%% of the GPU's slot time.",
                    100 * q->result->slot_use);
    return "The SMs were well filled while they had work.";
}

static bool is_impossible(inquiry *q)
{
    if (q->seen->achieved_occupancy <= q->planned->occupancy + MEASURING_ERROR)
        return false;
    q->result->verdict = TEXT(q,
                              "The figures contradict each other: achieved occupancy is %.0f%%, "
                              "but this launch allows %.0f%%.",
                              100 * q->seen->achieved_occupancy, 100 * q->planned->occupancy);
    occplan_give_up(q, "More warps were seen than fit. Check the GPU and the launch's figures.");
    return true;
}

typedef struct {
    expectation equal;
    double activity;      /* the share of the SMs' time with a block */
    double empty_by_grid; /* how much of the rest the grid explains */
    double block_ns;      /* how long a block lasts, if all are alike; 0: unknown */
    double used, idle[IDLE_KINDS];
} estimate;

/* The slots that a small grid never fills are idle for the whole run, whatever made that long. */
static void charge_whole_run_to_grid(estimate *e)
{
    double others = 1 - e->used - e->idle[IDLE_SMALL_GRID];
    double grid = MIN(1 - e->equal.waves, 1 - e->used);
    for (idle_kind kind = 0; kind < IDLE_KINDS; kind++)
        e->idle[kind] *= others > 0 ? (1 - e->used - grid) / others : 0;
    e->idle[IDLE_SMALL_GRID] = grid;
}

/* Idle time is either on SMs without a block, or on those with too few warps. */
static estimate divide(const inquiry *q)
{
    const occplan_observation *seen = q->seen;
    expectation equal = expect(q);
    double activity = seen->sm_activity > 0 ? seen->sm_activity : equal.sm_activity;
    estimate e = {.equal = equal,
                  .activity = activity,
                  .used = activity * MIN(seen->achieved_occupancy / q->planned->occupancy, 1)};
    /* A last wave goes to the SMs that come free first, so it may leave more of them empty. */
    e.empty_by_grid = MIN(1 - activity, 1 - (equal.waves > 1 ? equal.slots : equal.sm_activity));
    double thin_by_grid =
        MIN(activity - e.used, equal.waves > 1 ? 1 - equal.slots - e.empty_by_grid
                                               : activity * (1 - equal.slots / equal.sm_activity));
    double empty = 1 - activity - e.empty_by_grid;
    e.block_ns = equal.waves > 0 ? (double)seen->kernel_ns * e.used / equal.waves : 0;
    bool brief = e.block_ns > 0 && e.block_ns < BRIEF_BLOCK_NS && equal.waves > 1;
    bool clustered =
        dim_count(q->launch->cluster) > 1 && q->planned->upper_bound && equal.waves > 0.8;
    e.idle[IDLE_LAUNCH] = seen->kernel_ns ? MIN(empty, LAUNCH_NS / (double)seen->kernel_ns) : 0;
    e.idle[equal.waves < 1 ? IDLE_SMALL_GRID : IDLE_TAIL] = e.empty_by_grid + thin_by_grid;
    e.idle[brief ? IDLE_GAPS : IDLE_REST] = activity - e.used - thin_by_grid;
    /* Clusters leave SMs out for the whole run. */
    double left_out = 1 - (double)q->planned->concurrent_blocks /
                              MAX((double)q->gpu->sms * q->planned->blocks_per_sm, 1);
    e.idle[IDLE_CLUSTERS] = MIN(empty - e.idle[IDLE_LAUNCH], clustered     ? MOST_LEFT_BY_CLUSTERS
                                                             : q->gpu->sms ? left_out
                                                                           : 0);
    e.idle[brief ? IDLE_GAPS : IDLE_UNEVEN] += empty - e.idle[IDLE_LAUNCH] - e.idle[IDLE_CLUSTERS];
    if (equal.waves > 0 && equal.waves < 1)
        charge_whole_run_to_grid(&e);
    return e;
}

static void blame(inquiry *q, const estimate *e, idle_kind kind)
{
    const char *sms_empty = TEXT(q,
                                 "SMs were without a block %.0f%% of the time, and the grid's size "
                                 "explains %.0f percentage points of that.",
                                 100 * (1 - e->activity), 100 * e->empty_by_grid);
    occplan_finding *finding = NULL;
    switch (kind) {
    case IDLE_SMALL_GRID:
    case IDLE_TAIL:
        blame_grid(q, e->equal);
        break;
    case IDLE_GAPS:
        occplan_blame_brevity(q, OCCPLAN_LIKELY,
                              TEXT(q, "A block lasts about %.2f us.", e->block_ns / 1e3));
        break;
    case IDLE_CLUSTERS:
        occplan_blame_clusters(q, sms_empty);
        break;
    case IDLE_UNEVEN:
        finding =
            CAUSE(q, CODE_UNEVEN_BLOCKS, OCCPLAN_LIKELY,
                  "Some SMs run out of blocks long before others, as when blocks take unequal "
                  "times.");
        finding->evidence = sms_empty;
        finding->experiment = TRACE_IT;
        break;
    case IDLE_LAUNCH:
        occplan_blame_brief_kernel(q, q->seen->kernel_ns);
        break;
    default:
        admit_gap(q, e->equal, e->block_ns, e->idle[IDLE_UNEVEN] >= NOTABLE_SHARE / 2);
    }
}

static bool is_notable(const estimate *e, idle_kind kind)
{
    if (e->used < WELL_FILLED)
        return e->idle[kind] >= NOTABLE_SHARE / 2;
    return (kind == IDLE_SMALL_GRID || kind == IDLE_TAIL) && e->idle[kind] >= NOTABLE_SHARE;
}

void occplan_explain_profile(inquiry *q)
{
    const occplan_observation *seen = q->seen;
    q->result->achieved_occupancy = seen->achieved_occupancy;
    if (is_impossible(q))
        return;
    estimate e = divide(q);
    q->result->slot_use = e.used;
    for (idle_kind kind = 0; kind < IDLE_KINDS; kind++) {
        occplan_list_idle(q, kind, NULL, e.idle[kind]);
        if (is_notable(&e, kind))
            blame(q, &e, kind);
        occplan_weigh_causes(q, e.idle[kind]);
    }
    occplan_order_causes(q);
    q->result->limits_explain_it = !occplan_findings_find(q->causes, CODE_UNEXPLAINED);
    q->result->verdict =
        TEXT(q, "Achieved occupancy is %.0f%% of a theoretical %.0f%%. %s",
             100 * seen->achieved_occupancy, 100 * q->planned->occupancy, lead_of_verdict(q));
    if (!has_cause(q))
        CAUSE(q, CODE_AS_EXPECTED, OCCPLAN_MEASURED, "A gap of this size is usual.")->evidence =
            seen->sm_activity > 0
                ? NULL
                : "Achieved occupancy leaves out the time in which an SM has no block at all. \"SM "
                  "Active Cycles\" in the section SpeedOfLight shows that.";
}
