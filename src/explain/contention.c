/* Do the slow blocks share an SM, a TPC, or only the chip? */
#include "explain/inquiry.h"

#include "support/statistics.h"
#include "trace/trace.h"

#include <math.h>
#include <stdlib.h>

/* Blocks differ by this much for reasons of their own, such as their distance from L2. */
static const double NOTABLE_SLOWDOWN = 1.25;

/* How many blocks ran, on average, during a block's life: itself included, except on its TPC's
 * other SMs. */
typedef struct {
    double duration, on_sm, on_neighbour, on_chip;
    bool first_wave;
} company;

typedef struct {
    uint64_t time; /* first, for compare_times */
    uint32_t block;
    int32_t change;
} event;

/* The block-nanoseconds that one SM, TPC or chip has run so far. */
typedef struct {
    double total;
    uint64_t as_of;
    int32_t running;
} meter;

static double advance(meter *m, const event *e)
{
    m->total += (double)m->running * (double)(e->time - m->as_of);
    m->as_of = e->time;
    m->running += e->change;
    return -e->change * m->total;
}

static company *measure_company(const inquiry *q, const occplan_block_record *blocks)
{
    size_t count = q->trace->block_count;
    g_autofree event *events = g_new(event, 2 * count);
    uint64_t first_end = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        events[2 * i] = (event){blocks[i].start_ns, (uint32_t)i, 1};
        events[2 * i + 1] = (event){blocks[i].end_ns, (uint32_t)i, -1};
        first_end = MIN(first_end, blocks[i].end_ns);
    }
    qsort(events, 2 * count, sizeof *events, compare_times);
    size_t ids = occplan_trace_summarize(q->trace)->sm_id_count;
    g_autofree meter *sms = g_new0(meter, ids);
    g_autofree meter *tpcs = g_new0(meter, ids);
    meter chip = {0};
    company *all = g_new0(company, count);
    for (const event *e = events; e < events + 2 * count; e++) {
        uint32_t sm = blocks[e->block].sm;
        double own = advance(&sms[sm], e);
        all[e->block].on_sm += own;
        all[e->block].on_neighbour += advance(&tpcs[sm / q->gpu->arch->sms_per_tpc], e) - own;
        all[e->block].on_chip += advance(&chip, e);
    }
    for (size_t i = 0; i < count; i++) {
        double duration = MAX((double)block_ns(&blocks[i]), 1);
        all[i] = (company){duration, all[i].on_sm / duration, all[i].on_neighbour / duration,
                           all[i].on_chip / duration, blocks[i].start_ns < first_end};
    }
    return all;
}

typedef struct {
    size_t count;
    double median, low, high; /* the durations' median and quartiles */
    double on_sm, on_neighbour, on_chip;
} group;

/* Says which of two groups a block is in: -1 the lonely, 1 the crowded, 0 neither. */
typedef int (*sorter)(const company *block, double threshold);

static group gather(const company *all, size_t count, sorter sort, double threshold, int side)
{
    g_autofree double *durations = g_new(double, count);
    group g = {0};
    for (const company *block = all; block < all + count; block++)
        if (sort(block, threshold) == side) {
            durations[g.count++] = block->duration;
            g.on_sm += block->on_sm;
            g.on_neighbour += block->on_neighbour;
            g.on_chip += block->on_chip;
        }
    double members = (double)MAX(g.count, 1);
    return (group){g.count,
                   occplan_median(durations, g.count),
                   occplan_quantile(durations, g.count, 0.25),
                   occplan_quantile(durations, g.count, 0.75),
                   g.on_sm / members,
                   g.on_neighbour / members,
                   g.on_chip / members};
}

/* The first wave has the same chip around it, so what differs there is the SM or the TPC. */
static int by_sm(const company *block, double least)
{
    return !block->first_wave ? 0 : block->on_sm > least + 0.5 ? 1 : -1;
}

static int by_tpc(const company *block, double least_on_sm)
{
    if (by_sm(block, least_on_sm) != -1)
        return 0;
    return block->on_neighbour > 0.5 ? 1 : block->on_neighbour < 0.1 ? -1 : 0;
}

static int by_chip(const company *block, double most)
{
    return block->on_chip > 0.75 * most ? 1 : block->on_chip < 0.25 * most ? -1 : 0;
}

/* Blocks of unequal work differ too, but then the two groups overlap. */
static double slowdown(group lonely, group crowded)
{
    return lonely.count && crowded.count && crowded.low > lonely.high
               ? crowded.median / lonely.median
               : 1;
}

static const char *comparison(const inquiry *q, group lonely, group crowded, const char *where)
{
    return TEXT(q,
                "Of the blocks that started together, the %zu that shared %s took %.1f us, and the "
                "other %zu took %.1f us (%.1f times).",
                crowded.count, where, crowded.median / 1e3, lonely.count, lonely.median / 1e3,
                crowded.median / lonely.median);
}

static void compare_across_chip(inquiry *q, const company *all, bool tpc_cleared, bool work_differs,
                                finding_code *unequal)
{
    size_t count = q->trace->block_count;
    double most = 0;
    for (size_t i = 0; i < count; i++)
        most = MAX(most, all[i].on_chip);
    group crowded = gather(all, count, by_chip, most, 1);
    double solo = (double)q->seen->solo_ns;
    if (solo == 0)
        occplan_warn_of_local_memory(q, (uint64_t)llround(most));
    /* A launch of one block runs block 0, which then stands for no other. */
    if (solo > 0 && work_differs)
        crowded = gather(all, 1, by_chip, 0, 1);
    group lonely =
        solo > 0 ? (group){1, solo, solo, solo, 1, 0, 1} : gather(all, count, by_chip, most, -1);
    /* Blocks that take turns on one SM are no news. */
    double factor = slowdown(lonely, crowded) / MAX(1, crowded.on_sm / MAX(lonely.on_sm, 1));
    if (factor < NOTABLE_SLOWDOWN) {
        if (lonely.count && most > 2)
            RULE_OUT(q, CODE_GPU_CONTENTION, OCCPLAN_MEASURED,
                     "Blocks on a full GPU took %.1f us, against %.1f us on a nearly empty one%s.",
                     crowded.median / 1e3, lonely.median / 1e3,
                     crowded.on_sm > 1.5 ? ", which sharing an SM accounts for" : "");
        return;
    }
    /* The few last blocks of a grid may simply have less to do, and in any kernel that waits for
     * memory they are quicker. So without a block alone this only adds to other causes. */
    if (solo == 0 && !has_cause(q))
        return;
    if (solo > 0) {
        occplan_suspect_memory(q, 1, (uint64_t)llround(most));
        *unequal = work_differs ? *unequal : CODE_GPU_CONTENTION;
    }
    const char *evidence =
        TEXT(q, "Among %.0f others a block took %.1f us, against %.1f us %s (%.1f times).",
             crowded.on_chip - 1, crowded.median / 1e3, lonely.median / 1e3,
             solo > 0 ? "alone" : "on a nearly empty GPU", crowded.median / lonely.median);
    bool could_be_tpc = !tpc_cleared && crowded.on_neighbour > 0.5 && lonely.on_neighbour < 0.5 &&
                        q->gpu->arch->tpc_sharing != OCCPLAN_TPC_INDEPENDENT;
    const char *ambiguous = TEXT(q,
                                 "%s Every slow block also shared its TPC; a trace of %u blocks "
                                 "would show whether the TPC or the whole chip is the bottleneck.",
                                 evidence, q->gpu->sms * 3 / 4);
    bool tpc_first = could_be_tpc && q->gpu->arch->tpc_sharing == OCCPLAN_TPC_CONTENDS;
    if (tpc_first)
        occplan_blame_tpc(q, OCCPLAN_LIKELY, ambiguous);
    occplan_blame_chip(q,
                       tpc_first                   ? OCCPLAN_POSSIBLE
                       : could_be_tpc || solo == 0 ? OCCPLAN_LIKELY
                                                   : OCCPLAN_MEASURED,
                       could_be_tpc ? ambiguous : evidence);
    if (could_be_tpc && !tpc_first)
        occplan_blame_tpc(q, OCCPLAN_POSSIBLE, ambiguous);
    occplan_weigh_causes(q, solo > 0 ? 1 - 1 / factor : 0);
}

void occplan_find_contention(inquiry *q, const tenancy *t, bool work_differs, finding_code *unequal)
{
    size_t count = q->trace->block_count;
    g_autofree company *all = measure_company(q, t->blocks);
    double least_on_sm = INFINITY;
    for (size_t i = 0; i < count; i++)
        if (all[i].first_wave)
            least_on_sm = MIN(least_on_sm, all[i].on_sm);

    group lonely = gather(all, count, by_sm, least_on_sm, -1);
    group crowded = gather(all, count, by_sm, least_on_sm, 1);
    double factor = slowdown(lonely, crowded);
    if (factor >= NOTABLE_SLOWDOWN) {
        occplan_blame_sm(q, OCCPLAN_MEASURED,
                         comparison(q, lonely, crowded, "their SM with more blocks"));
        occplan_weigh_causes(q, 1 - 1 / factor);
        *unequal = CODE_SM_CONTENTION;
        return;
    }
    lonely = gather(all, count, by_tpc, least_on_sm, -1);
    crowded = gather(all, count, by_tpc, least_on_sm, 1);
    factor = slowdown(lonely, crowded);
    if (factor >= NOTABLE_SLOWDOWN) {
        occplan_blame_tpc(q, OCCPLAN_MEASURED, comparison(q, lonely, crowded, "a TPC"));
        occplan_suspect_spills(q);
        occplan_weigh_causes(q, 1 - 1 / factor);
        *unequal = CODE_TPC_CONTENTION;
        return;
    }
    bool tpc_cleared = lonely.count && crowded.count;
    if (tpc_cleared)
        RULE_OUT(q, CODE_TPC_CONTENTION, OCCPLAN_MEASURED, "%s",
                 comparison(q, lonely, crowded, "a TPC"));
    compare_across_chip(q, all, tpc_cleared, work_differs, unequal);
}
