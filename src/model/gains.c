/* The nearest changes that add a block per SM. */
#include "model/plan.h"

#include "support/arena.h"

#include <inttypes.h>
#include <string.h>

/* ptxas does not go below this, whatever the cap. */
enum {
    LEAST_USEFUL_REGS = 16,
    KNOB_COUNT = KNOB_CLUSTER + 1
};

/* Which knob to turn where a resource has two. */
typedef enum {
    USUAL_KNOBS,
    THREADS_FIRST,
    CARVEOUT_FIRST,
    STRATEGY_COUNT
} smem_strategy;

static bool lower(const occplan_gpu_info *gpu, occplan_launch *launch, occplan_knob knob,
                  occplan_resource resource, uint32_t target)
{
    int64_t value = occplan_largest_keeping(gpu, launch, knob, occplan_knob_value(launch, knob),
                                            resource, target);
    if (knob == KNOB_THREADS && value > WARP_SIZE)
        value -= value % WARP_SIZE;
    if (value < (knob == KNOB_REGS ? LEAST_USEFUL_REGS : 0))
        return false;
    *launch = occplan_turn_knob(launch, knob, value);
    return true;
}

static bool raise_carveout(const occplan_gpu_info *gpu, occplan_launch *launch, uint32_t target)
{
    for (int32_t percent = launch->carveout + 1; percent > 0 && percent <= 100; percent++) {
        occplan_launch turned = occplan_turn_knob(launch, KNOB_CARVEOUT, percent);
        if (occplan_residency_of(gpu, &turned).limits[OCCPLAN_SHARED_MEMORY] >= target) {
            *launch = turned;
            return true;
        }
    }
    return false;
}

static bool relieve_smem(const occplan_gpu_info *gpu, occplan_launch *launch,
                         smem_strategy strategy, uint32_t target)
{
    if (strategy == CARVEOUT_FIRST && raise_carveout(gpu, launch, target))
        return true;
    if (strategy == THREADS_FIRST && launch->smem_per_thread &&
        lower(gpu, launch, KNOB_THREADS, OCCPLAN_SHARED_MEMORY, target))
        return true;
    if (lower(gpu, launch, KNOB_SMEM, OCCPLAN_SHARED_MEMORY, target) ||
        lower(gpu, launch, KNOB_STATIC_SMEM, OCCPLAN_SHARED_MEMORY, target))
        return true;
    launch->smem = 0;
    return lower(gpu, launch, KNOB_STATIC_SMEM, OCCPLAN_SHARED_MEMORY, target);
}

static bool relieve(const occplan_gpu_info *gpu, occplan_launch *launch, occplan_resource resource,
                    smem_strategy strategy, uint32_t target)
{
    switch (resource) {
    case OCCPLAN_WARPS:
        return lower(gpu, launch, KNOB_THREADS, resource, target);
    case OCCPLAN_REGISTERS:
        return lower(gpu, launch, strategy == THREADS_FIRST ? KNOB_THREADS : KNOB_REGS, resource,
                     target);
    case OCCPLAN_SHARED_MEMORY:
        return relieve_smem(gpu, launch, strategy, target);
    case OCCPLAN_BARRIERS:
        return lower(gpu, launch, KNOB_BARRIERS, resource, target);
    case OCCPLAN_TENSOR_MEMORY:
        return lower(gpu, launch, KNOB_TMEM_COLUMNS, resource, target);
    case OCCPLAN_CLUSTER:
        if (!lower(gpu, launch, KNOB_CLUSTER, resource, target))
            *launch = occplan_turn_knob(launch, KNOB_CLUSTER, 0);
        return true;
    default:
        return false;
    }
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

static occplan_gain *gain_between(const occplan_launch *before, const occplan_launch *after,
                                  const occplan_residency *result, GPtrArray *arena)
{
    occplan_gain *gain = ARENA_ARRAY(arena, occplan_gain, 1);
    occplan_change *changes = ARENA_ARRAY(arena, occplan_change, KNOB_COUNT);
    GString *text = g_string_new(NULL);
    for (occplan_knob knob = 0; (int)knob < KNOB_COUNT; knob++) {
        occplan_change change = {occplan_knob_key(knob), occplan_knob_value(before, knob),
                                 occplan_knob_value(after, knob)};
        if (change.from != change.to) {
            changes[gain->change_count++] = change;
            describe_change(text, knob, change.from, change.to);
        }
    }
    gain->changes = changes;
    gain->blocks_per_sm = result->blocks_per_sm;
    gain->occupancy = result->occupancy;
    gain->message = arena_keep(arena, g_string_free(text, FALSE));
    return gain;
}

/* A hint costs nothing to change, and a smaller block changes the whole kernel. */
static double effort(const occplan_gain *gain)
{
    double total = 0;
    for (size_t i = 0; i < gain->change_count; i++) {
        const occplan_change *change = &gain->changes[i];
        if (change->from > change->to)
            total += (double)(change->from - change->to) / (double)change->from +
                     (strcmp(change->key, "threads") == 0);
    }
    return total;
}

static int by_effort(gconstpointer a, gconstpointer b)
{
    double difference =
        effort(*(const occplan_gain *const *)a) - effort(*(const occplan_gain *const *)b);
    return (difference > 0) - (difference < 0);
}

static gboolean same_gain(gconstpointer a, gconstpointer b)
{
    return strcmp(((const occplan_gain *)a)->message, ((const occplan_gain *)b)->message) == 0;
}

void occplan_find_gains(const occplan_gpu_info *gpu, const occplan_launch *launch,
                        const occplan_residency *residency, GPtrArray *arena, GPtrArray *gains)
{
    uint32_t target = residency->blocks_per_sm + 1;
    for (smem_strategy strategy = 0; strategy < STRATEGY_COUNT; strategy++) {
        occplan_launch changed = *launch;
        occplan_residency result = *residency;
        for (occplan_resource r = 0; occplan_resource_name(r); r++) {
            if (result.limits[r] >= target)
                continue;
            if (!relieve(gpu, &changed, r, strategy, target))
                break;
            result = occplan_residency_of(gpu, &changed);
        }
        if (result.blocks_per_sm < target)
            continue;
        occplan_gain *gain = gain_between(launch, &changed, &result, arena);
        if (gain->change_count && !g_ptr_array_find_with_equal_func(gains, gain, same_gain, NULL))
            g_ptr_array_add(gains, gain);
    }
    g_ptr_array_sort(gains, by_effort);
}
