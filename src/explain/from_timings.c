/* Explaining time against block count. */
#include "explain/inquiry.h"
#include "explain/timings.h"

/* A rise without a step counts from here on. */
static const double NOTABLE_RISE = 1.25;

/* Blocks that queue double the time at once. A smaller step is part of a climb. */
static const double LEAST_QUEUEING_STEP = 1.5;

/* A step between two measured counts could be anywhere there; take a count that means something.
 * Returns 0 when there is none. */
static uint64_t notable_edge(const inquiry *q, uint64_t last_low, uint64_t first_high)
{
    uint64_t sms = q->gpu->sms;
    bool tpcs_matter = q->gpu->arch->tpc_sharing != OCCPLAN_TPC_INDEPENDENT;
    const uint64_t notable[] = {q->planned->concurrent_blocks,
                                tpcs_matter ? sms / q->gpu->arch->sms_per_tpc : 0,
                                (first_high - 1) / sms * sms};
    for (size_t i = 0; i < G_N_ELEMENTS(notable); i++)
        if (notable[i] >= last_low && notable[i] < first_high)
            return notable[i];
    return 0;
}

/* How much longer the last few of the first `count` points take than the first few. */
static double rise_over(const occplan_timings *timings, size_t count)
{
    size_t few = CLAMP(count / 4, 1, timings->noise > 0.04 ? 9 : 5);
    return occplan_median_time(timings->points, count - few, count) /
           occplan_median_time(timings->points, 0, few);
}

/* The last count that still takes about as long as the first. */
static uint64_t last_fast_count(const occplan_timings *timings, size_t count)
{
    size_t fast = 0;
    for (size_t i = 1; i < count; i++)
        if (timings->points[i].time < NOTABLE_RISE * timings->points[0].time)
            fast = i;
    return timings->points[fast].blocks;
}

/* Whether the time rises only once SMs have several blocks, and no faster than their number. */
static bool only_shares_sms(const inquiry *q, const occplan_timings *timings, size_t count,
                            double rise)
{
    uint64_t sms = q->gpu->sms;
    size_t alone = 0;
    while (alone < count && timings->points[alone].blocks <= sms)
        alone++;
    double load = (double)divide_up(timings->points[count - 1].blocks, sms) /
                  (double)divide_up(timings->points[0].blocks, sms);
    return alone < count && rise < NOTABLE_RISE * load &&
           (alone < 2 || rise_over(timings, alone) < LEAST_QUEUEING_STEP);
}

static bool suspect_ramp(inquiry *q, const occplan_timings *timings, size_t count)
{
    while (count && timings->points[count - 1].blocks > q->planned->concurrent_blocks)
        count--;
    double rise = count >= 2 ? rise_over(timings, count) : 1;
    if (rise < NOTABLE_RISE + 2 * timings->noise)
        return false;
    uint64_t last = timings->points[count - 1].blocks;
    if (only_shares_sms(q, timings, count, rise)) {
        occplan_blame_sm(q, OCCPLAN_LIKELY,
                         TEXT(q,
                              "Up to %" PRIu64 " blocks the time grows %.1f times, which is no "
                              "faster than the number of blocks on each SM grows.",
                              last, rise));
        if (q->local_bytes > 0 || q->seen->working_set)
            occplan_suspect_memory(q, last_fast_count(timings, count), last);
        return true;
    }
    occplan_suspect_memory(q, last_fast_count(timings, count), last);
    occplan_blame_chip(
        q, OCCPLAN_LIKELY,
        TEXT(q, "From %" PRIu64 " to %" PRIu64 " blocks, which all fit, the time grows %.1f times.",
             timings->points[0].blocks, last, rise));
    occplan_findings_rank(q->causes);
    return true;
}

static void explain_no_step(inquiry *q, const occplan_timings *timings)
{
    uint64_t last = timings->points[timings->count - 1].blocks;
    bool step_was_due = last > q->planned->concurrent_blocks &&
                        timings->points[0].blocks <= q->planned->concurrent_blocks;
    bool climbs = suspect_ramp(q, timings, timings->count);
    q->result->limits_explain_it = !climbs && last <= q->planned->concurrent_blocks;
    q->result->verdict = TEXT(
        q, "%s: %s, and the time %s up to %" PRIu64 " blocks.",
        q->result->limits_explain_it ? "No problem was found" : "Resource limits do not explain it",
        occplan_what_fits(q), climbs ? "climbs without a step" : "has no step",
        climbs ? MIN(last, q->planned->concurrent_blocks) : last);
    if (q->result->limits_explain_it)
        CAUSE(q, CODE_AS_EXPECTED, OCCPLAN_MEASURED, "The time is flat while all the blocks fit.");
    else if (!climbs)
        occplan_give_up(
            q, step_was_due
                   ? "The time should step up where the second wave begins, but it does not. "
                     "Launch overhead or noise can hide it: give each block more work."
                   : "Every block count that you timed needs more than one wave. Measure from 1 "
                     "block up.");
}

static void admit_gap(inquiry *q, uint64_t edge)
{
    q->result->verdict =
        TEXT(q, "%s No block count between those two was timed, so %" PRIu64 " is an assumption.",
             q->result->verdict, edge);
    for (size_t i = 0; i < q->causes->items->len; i++) {
        occplan_finding *cause = q->causes->items->pdata[i];
        cause->confidence = MAX(cause->confidence, OCCPLAN_LIKELY);
    }
}

/* A rise among blocks that all fit, at no count that the chip's layout singles out. */
static bool explain_climb(inquiry *q, const occplan_timings *timings, bool could_queue)
{
    if (!suspect_ramp(q, timings, timings->count))
        return false;
    const occplan_timing *low = &timings->points[timings->steps[0]];
    q->result->verdict = TEXT(q,
                              "Resource limits do not explain it: %s, but the time rises before "
                              "that, first between %" PRIu64 " and %" PRIu64 " blocks.",
                              occplan_what_fits(q), low[0].blocks, low[1].blocks);
    if (!could_queue)
        return true;
    occplan_finding *finding =
        CAUSE(q, CODE_FEWER_SMS, OCCPLAN_POSSIBLE,
              "Only some of the SMs were usable (MPS, MIG or a green context), so blocks queued.");
    finding->evidence = "Nothing between those counts was timed.";
    finding->experiment = "Time the counts between them. Blocks that queue make one sharp step, "
                          "and blocks that compete make a gradual rise.";
    return true;
}

/* How many times as long `high` blocks take as `low`, if each SM's blocks took turns. */
static double most_that_waves_explain(const inquiry *q, uint64_t low, uint64_t high)
{
    uint64_t capacity = q->planned->concurrent_blocks;
    return MAX((double)divide_up(high, capacity) / (double)divide_up(low, capacity),
               (double)divide_up(high, q->gpu->sms) / (double)divide_up(low, q->gpu->sms));
}

static void suspect_more_than_waves(inquiry *q, uint64_t low, uint64_t high, double factor)
{
    double explained = most_that_waves_explain(q, low, high);
    if (!q->result->limits_explain_it || factor < NOTABLE_RISE * explained)
        return;
    for (guint i = q->causes->items->len; i-- > 0;)
        if (occplan_code_of(q->causes->items->pdata[i]) == CODE_AS_EXPECTED)
            g_ptr_array_remove_index(q->causes->items, i);
    occplan_suspect_memory(q, low, MIN(high, q->planned->concurrent_blocks));
    occplan_blame_chip(
        q, OCCPLAN_POSSIBLE,
        TEXT(q, "The extra waves alone would make it at most %.1f times as long.", explained));
    q->result->limits_explain_it = false;
    q->result->verdict =
        TEXT(q, "Resource limits explain only part of it: %s.", occplan_what_fits(q));
}

static bool notice_fall(inquiry *q, const occplan_timings *timings)
{
    size_t few = MAX(timings->count / 4, 1);
    double start = occplan_median_time(timings->points, 0, few);
    /* Three in a row, if there are so many: a first run may be slow because it is cold. */
    double next = occplan_median_time(timings->points, few, 2 * few);
    if (start < NOTABLE_RISE * next ||
        (few == 1 && timings->count > 2 && timings->points[2].time >= next))
        return false;
    q->result->verdict =
        TEXT(q,
             "The time falls as blocks are added, so it does not show how many run "
             "at once. By the plan, %s.",
             occplan_what_fits(q));
    CAUSE(q, CODE_UNEXPLAINED, OCCPLAN_LIKELY,
          "The blocks share a fixed amount of work, so each has less to do in a larger grid.")
        ->experiment = "Time it again with the same work in each block, whatever their number.";
    return true;
}

/* Counts that are waves apart, and none of them within the first. */
static bool notice_many_waves(inquiry *q, const occplan_timings *timings)
{
    const occplan_timing *first = timings->points;
    const occplan_timing *last = first + timings->count - 1;
    uint64_t capacity = q->planned->concurrent_blocks;
    if (first->blocks <= capacity || first[1].blocks - first->blocks < capacity ||
        last->time / first->time >
            NOTABLE_RISE * most_that_waves_explain(q, first->blocks, last->blocks))
        return false;
    q->result->limits_explain_it = 1;
    q->result->verdict = TEXT(q,
                              "The waves explain it: %s, and %.1f times the blocks took %.1f times "
                              "as long.",
                              occplan_what_fits(q), (double)last->blocks / (double)first->blocks,
                              last->time / first->time);
    CAUSE(q, CODE_AS_EXPECTED, OCCPLAN_LIKELY,
          "Past the first wave, the time grows with the blocks.")
        ->experiment = TEXT(
        q,
        "These counts cannot show how many run at once. Time some smaller grids, of up to %" PRIu64
        " blocks.",
        2 * capacity);
    return true;
}

void occplan_explain_timings(inquiry *q, const occplan_timings *timings)
{
    if (notice_fall(q, timings) || notice_many_waves(q, timings))
        return;
    if (timings->step_count == 0) {
        explain_no_step(q, timings);
        return;
    }
    size_t step = timings->steps[0];
    const occplan_timing *points = timings->points;
    uint64_t low = points[step].blocks;
    uint64_t high = points[step + 1].blocks;
    uint64_t capacity = q->planned->concurrent_blocks;
    size_t next = timings->step_count > 1 ? timings->steps[1] + 1 : timings->count;
    double factor = occplan_median_time(points, step + 1, MIN(next, step + 6)) /
                    occplan_median_time(points, step - MIN(step, 4), step + 1);
    uint64_t edge = notable_edge(q, low, high);
    /* Measurements that start past the first wave see a later one's step first. */
    if (points[0].blocks > capacity && (high - 1) / capacity * capacity >= low)
        edge = capacity;
    bool could_queue =
        MIN(factor, points[step + 1].time / points[step].time) >= LEAST_QUEUEING_STEP;
    bool sharp = could_queue && (high - low <= MAX(low / 16, 1) || q->seen->streams > 1);
    if (!edge && !sharp && explain_climb(q, timings, could_queue))
        return;
    edge = edge ? edge : low;
    bool climbs = suspect_ramp(q, timings, step + 1);
    if (climbs && edge == capacity) {
        q->result->observed_blocks = edge;
        q->result->verdict =
            TEXT(q, "Resource limits explain the step but not the climb before it: %s.",
                 occplan_what_fits(q));
    } else {
        if (!climbs && edge < capacity)
            occplan_suspect_memory(q, low, MIN(high, capacity));
        occplan_explain_count(q, edge, 0);
        suspect_more_than_waves(q, low, high, factor);
    }
    q->result->verdict =
        TEXT(q,
             "%s Between %" PRIu64 " and %" PRIu64 " blocks the time steps up, and its median "
             "after the step is %.1f times that before.",
             q->result->verdict, low, high, factor);
    if (high - low > 1)
        admit_gap(q, edge);
}
