/* The changes that put more warps on an SM, in words. */
#include "advice/plan.h"

#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

const char *occplan_knob_key(occplan_knob knob)
{
    static const char *const keys[] = {"threads",  "regs",         "smem",     "static_smem",
                                       "barriers", "tmem_columns", "carveout", "cluster"};
    return keys[knob];
}

static void describe_change(GString *text, occplan_knob knob, int64_t from, int64_t to)
{
    static const char *const units[] = {[KNOB_THREADS] = "threads per block",
                                        [KNOB_REGS] = "registers per thread",
                                        [KNOB_BARRIERS] = "barriers",
                                        [KNOB_TMEM_COLUMNS] = "tensor-memory columns",
                                        [KNOB_CLUSTER] = "blocks per cluster"};
    if (text->len)
        g_string_append(text, " and ");
    if (knob == KNOB_SMEM || knob == KNOB_STATIC_SMEM)
        g_string_append_printf(text, "cut %s shared memory by %" PRId64 " B, to %" PRId64 " B",
                               knob == KNOB_SMEM ? "dynamic" : "static", from - to, to);
    else if (knob == KNOB_CARVEOUT)
        g_string_append_printf(text, "raise the carve-out hint to %" PRId64 "%%", to);
    else if (knob == KNOB_CLUSTER && to == 0)
        g_string_append(text, "launch without clusters");
    else
        g_string_append_printf(text, "go from %" PRId64 " to %" PRId64 " %s", from, to,
                               units[knob]);
}

static const char *risk_of(occplan_knob knob, int64_t to)
{
    switch (knob) {
    case KNOB_THREADS:
        return "The kernel must work with that block size, and the grid must change with it.";
    case KNOB_REGS:
        return SPILL_RISK;
    case KNOB_SMEM:
    case KNOB_STATIC_SMEM:
    case KNOB_TMEM_COLUMNS:
        return "Smaller tiles or fewer stages reuse less data, so time the kernel before and "
               "after.";
    case KNOB_CARVEOUT:
        return "The L1 cache shrinks by as much as shared memory grows.";
    case KNOB_CLUSTER:
        return to ? "A block can then reach the shared memory of fewer other blocks."
                  : "The kernel must not use the cluster's shared memory or barriers.";
    default:
        return "Warps that share a barrier wait for each other.";
    }
}

static char *line_for(const occplan_launch *before, const occplan_launch *after, uint32_t blocks)
{
    if (after->regs != before->regs)
        return g_strdup_printf("__launch_bounds__(%" PRIu64 ", %u)", dim_count(after->threads),
                               blocks);
    if (after->carveout != before->carveout)
        return g_strdup_printf(
            "cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, %d)",
            after->carveout);
    return NULL;
}

static occplan_gain *gain_between(const occplan_launch *before, const occplan_launch *after,
                                  occplan_residency result, GPtrArray *arena)
{
    occplan_gain *gain = ARENA_ARRAY(arena, occplan_gain, 1);
    occplan_change *changes = ARENA_ARRAY(arena, occplan_change, KNOB_COUNT);
    GString *text = g_string_new(NULL);
    GString *risk = g_string_new(NULL);
    for (occplan_knob knob = 0; (int)knob < KNOB_COUNT; knob++) {
        occplan_change change = {occplan_knob_key(knob), occplan_knob_value(before, knob),
                                 occplan_knob_value(after, knob)};
        if (change.from != change.to) {
            changes[gain->change_count++] = change;
            describe_change(text, knob, change.from, change.to);
            if (!strstr(risk->str, risk_of(knob, change.to)))
                g_string_append_printf(risk, "%s%s", risk->len ? " " : "",
                                       risk_of(knob, change.to));
        }
    }
    gain->changes = changes;
    gain->blocks_per_sm = result.blocks_per_sm;
    gain->occupancy = result.occupancy;
    gain->message = arena_keep(arena, g_string_free(text, FALSE));
    gain->line = arena_keep(arena, line_for(before, after, result.blocks_per_sm));
    gain->risk = arena_keep(arena, g_string_free(risk, FALSE));
    return gain;
}

size_t occplan_list_gains(const occplan_gpu_info *gpu, const occplan_plan *plan, GPtrArray *arena,
                          const occplan_gain *gains[MOST_GAINS])
{
    const occplan_launch *launch = plan->launch;
    occplan_launch changed[MOST_GAINS];
    size_t found = occplan_find_gains(gpu, launch, changed);
    size_t count = 0;
    for (const occplan_launch *after = changed; after < changed + found; after++) {
        bool rests_on_size = after->threads.x != launch->threads.x || after->regs != launch->regs;
        if (!plan->threads_chosen || !rests_on_size)
            gains[count++] = gain_between(launch, after, occplan_residency_of(gpu, after), arena);
    }
    return count;
}
