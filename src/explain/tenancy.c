/* A trace has the time of each block's first instruction. On a saturated SM that can come long
 * after the block took its slot. */
#include "explain/slots.h"
#include "model/arithmetic.h"

#include <stdlib.h>
#include <string.h>

enum {
    OVERTAKING_NS = 1500, /* starts are out of order by less than this without any waiting */
    REFILL_NS = 500 /* between a block's end and the next one's start, as measured on Hopper */
};
static const double OVERTAKEN_SHARE = 0.05;

static int by_sm_and_start(gconstpointer left, gconstpointer right, gpointer blocks)
{
    const occplan_block_record *a = (occplan_block_record *)blocks + *(const uint32_t *)left;
    const occplan_block_record *b = (occplan_block_record *)blocks + *(const uint32_t *)right;
    return a->sm != b->sm ? (int)a->sm - (int)b->sm : THREE_WAY(a->start_ns, b->start_ns);
}

static void sort_blocks(tenancy *t)
{
    size_t count = t->trace->block_count;
    t->by_sm = g_new(uint32_t, count);
    t->first_of_sm = g_new0(size_t, t->seen->sm_id_count + 1);
    for (size_t i = 0; i < count; i++) {
        t->by_sm[i] = (uint32_t)i;
        t->first_of_sm[t->blocks[i].sm + 1]++;
    }
    for (size_t sm = 0; sm < t->seen->sm_id_count; sm++)
        t->first_of_sm[sm + 1] += t->first_of_sm[sm];
    g_qsort_with_data(t->by_sm, (int)count, sizeof *t->by_sm, by_sm_and_start, t->blocks);
}

typedef struct {
    size_t overtaken;
    double late_ns;
} disorder;

/* The GPU hands blocks out in the order of their index. So one that starts well after a later one
 * already had its slot. */
static disorder measure_disorder(const tenancy *t)
{
    uint64_t margin = OVERTAKING_NS + MIN(t->seen->timer_step_ns, BRIEF_BLOCK_NS);
    uint64_t earliest_after = INT64_MAX;
    disorder found = {0};
    for (size_t i = t->trace->block_count; i-- > 0;) {
        if (t->blocks[i].start_ns > earliest_after + margin) {
            found.overtaken++;
            found.late_ns += (double)(t->blocks[i].start_ns - earliest_after);
        }
        earliest_after = MIN(earliest_after, t->blocks[i].start_ns);
    }
    return found;
}

/* Whether nearly all SMs stop at a peak that none passes. */
static bool peaks_are_equal(const occplan_trace_summary *seen)
{
    uint32_t at_peak = 0;
    for (size_t sm = 0; sm < seen->sm_id_count; sm++)
        at_peak += seen->peak_by_sm[sm] == seen->measured_blocks_per_sm;
    return at_peak * 10 >= seen->sms_used * 9;
}

/* A block waits only for others on its SM, so it took its slot no earlier than they came. */
static void move_starts_back(tenancy *t, size_t sm)
{
    size_t count = t->first_of_sm[sm + 1] - t->first_of_sm[sm];
    g_autofree uint64_t *ends = occplan_ends_on_sm(t, sm);
    uint64_t busy_since = 0;
    for (size_t i = 0; i < count; i++) {
        occplan_block_record *block = &t->blocks[t->by_sm[t->first_of_sm[sm] + i]];
        if (i == 0 || ends[i - 1] + BRIEF_BLOCK_NS < block->start_ns)
            busy_since = block->start_ns;
        uint64_t taken = MAX(busy_since, i < t->room ? 0 : ends[i - t->room] + REFILL_NS);
        if (taken < block->start_ns) {
            t->waiting_ns += (double)(block->start_ns - taken);
            block->start_ns = taken;
        }
    }
}

uint64_t *occplan_ends_on_sm(const tenancy *t, size_t sm)
{
    size_t count = t->first_of_sm[sm + 1] - t->first_of_sm[sm];
    uint64_t *ends = g_new(uint64_t, count + 1);
    for (size_t i = 0; i < count; i++)
        ends[i] = t->blocks[t->by_sm[t->first_of_sm[sm] + i]].end_ns;
    qsort(ends, count, sizeof *ends, compare_times);
    return ends;
}

/* Supposes that each block took the first slot to come free, and keeps that if it restores their
 * order. */
static bool explain_by_waiting(tenancy *t)
{
    const occplan_trace *trace = t->trace;
    if (trace->hold_ns || trace->launch->cluster.x || t->seen->measured_blocks_per_sm < 2 ||
        t->seen->median_block_ns < BRIEF_BLOCK_NS)
        return false;
    disorder recorded = measure_disorder(t);
    if ((double)recorded.overtaken < OVERTAKEN_SHARE * (double)trace->block_count)
        return false;
    for (size_t sm = 0; sm < t->seen->sm_id_count; sm++)
        move_starts_back(t, sm);
    if (measure_disorder(t).late_ns < recorded.late_ns)
        return true;
    memcpy(t->blocks, trace->blocks, trace->block_count * sizeof *trace->blocks);
    t->waiting_ns = 0;
    return false;
}

tenancy occplan_tenancy_of(const occplan_trace *trace, uint32_t planned)
{
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    tenancy t = {.trace = trace,
                 .seen = seen,
                 .blocks = g_memdup2(trace->blocks, trace->block_count * sizeof *trace->blocks),
                 .room = planned};
    sort_blocks(&t);
    uint32_t peak = seen->measured_blocks_per_sm;
    bool held_back = peak < planned && trace->block_count > (uint64_t)peak * seen->sms_used;
    if (held_back && trace->api_blocks_per_sm >= peak && trace->api_blocks_per_sm < planned)
        t.room = (uint32_t)trace->api_blocks_per_sm;
    t.waited = explain_by_waiting(&t);
    if (held_back && !t.waited && seen->median_block_ns >= BRIEF_BLOCK_NS && peaks_are_equal(seen))
        t.room = peak;
    return t;
}

void occplan_tenancy_clear(tenancy *t)
{
    g_free(t->blocks);
    g_free(t->by_sm);
    g_free(t->first_of_sm);
}
