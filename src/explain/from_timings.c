/* Explaining time against block count. */
#include "explain/inquiry.h"
#include "explain/timings.h"

/* A rise without a step counts from here on. */
static const double NOTABLE_RISE = 1.25;

/* A step between two measured counts could be anywhere there; take a count that means something. */
static uint64_t likeliest_edge(const inquiry *q, uint64_t last_low, uint64_t first_high)
{
    uint64_t sms = q->gpu->sms;
    const uint64_t notable[] = {q->planned->concurrent_blocks, sms / q->gpu->arch->sms_per_tpc,
                                (first_high - 1) / sms * sms};
    for (size_t i = 0; i < G_N_ELEMENTS(notable); i++)
        if (notable[i] >= last_low && notable[i] < first_high)
            return notable[i];
    return last_low;
}

/* How much longer the last few of the first `count` points take than the first few. */
static double rise_over(const occplan_timings *timings, size_t count)
{
    size_t few = CLAMP(count / 4, 1, timings->noise > 0.04 ? 9 : 5);
    return occplan_median_time(timings->points, count - few, count) /
           occplan_median_time(timings->points, 0, few);
}

static bool suspect_ramp(inquiry *q, const occplan_timings *timings, size_t count)
{
    while (count && timings->points[count - 1].blocks > q->planned->concurrent_blocks)
        count--;
    double rise = count >= 3 ? rise_over(timings, count) : 1;
    if (rise < NOTABLE_RISE + 2 * timings->noise)
        return false;
    occplan_blame_chip(q, OCCPLAN_LIKELY,
                       TEXT(q,
                            "Up to %" PRIu64
                            " blocks, which all fit, the time climbs to %.1f times "
                            "its start without a step.",
                            timings->points[count - 1].blocks, rise));
    return true;
}

static void explain_no_step(inquiry *q, const occplan_timings *timings)
{
    uint64_t last = timings->points[timings->count - 1].blocks;
    bool step_was_due = last > q->planned->concurrent_blocks &&
                        timings->points[0].blocks <= q->planned->concurrent_blocks;
    bool climbs = suspect_ramp(q, timings, timings->count);
    q->result->limits_explain_it = !climbs && last <= q->planned->concurrent_blocks;
    q->result->verdict = TEXT(q, "%s: %s, and the time has no step up to %" PRIu64 " blocks.",
                              q->result->limits_explain_it ? "Nothing is amiss"
                                                           : "Resource limits do not explain it",
                              occplan_what_fits(q), last);
    if (q->result->limits_explain_it)
        CAUSE(q, CODE_AS_EXPECTED, OCCPLAN_MEASURED, "The time is flat while all the blocks fit.");
    else if (!climbs)
        occplan_give_up(q, step_was_due
                               ? "A step was due but does not show. Launch overhead or noise "
                                 "can hide it: give each block more work."
                               : "Every count measured is over one wave. Measure from 1 block up.");
}

static void admit_gap(inquiry *q, uint64_t edge)
{
    q->result->verdict =
        TEXT(q, "%s Nothing between those was timed, so %" PRIu64 " is an assumption.",
             q->result->verdict, edge);
    for (size_t i = 0; i < q->causes->items->len; i++) {
        occplan_finding *cause = q->causes->items->pdata[i];
        cause->confidence = MAX(cause->confidence, OCCPLAN_LIKELY);
    }
}

void occplan_explain_timings(inquiry *q, const occplan_timings *timings)
{
    if (timings->step_count == 0) {
        explain_no_step(q, timings);
        return;
    }
    size_t step = timings->steps[0];
    const occplan_timing *points = timings->points;
    uint64_t capacity = q->planned->concurrent_blocks;
    uint64_t edge = likeliest_edge(q, points[step].blocks, points[step + 1].blocks);
    uint64_t later_wave = (points[step + 1].blocks - 1) / capacity * capacity;
    /* Measurements that start past the first wave see a later one's step first. */
    if (points[0].blocks > capacity && later_wave >= points[step].blocks)
        edge = capacity;
    bool climbs = suspect_ramp(q, timings, step + 1);
    if (climbs && edge == capacity) {
        q->result->observed_blocks = edge;
        q->result->verdict =
            TEXT(q, "Resource limits explain the step but not the climb before it: %s.",
                 occplan_what_fits(q));
    } else {
        occplan_explain_count(q, edge, 0);
    }
    size_t next = timings->step_count > 1 ? timings->steps[1] + 1 : timings->count;
    double factor = occplan_median_time(points, step + 1, MIN(next, step + 6)) /
                    occplan_median_time(points, step - MIN(step, 4), step + 1);
    q->result->verdict =
        TEXT(q, "%s The time steps up %.1f times from %" PRIu64 " to %" PRIu64 " blocks.",
             q->result->verdict, factor, points[step].blocks, points[step + 1].blocks);
    if (points[step + 1].blocks - points[step].blocks > 1)
        admit_gap(q, edge);
}
