/* The configs nearest to one that cannot launch. */
#include "matmul/matmul.h"
#include "model/arithmetic.h"

#include <math.h>

enum {
    CHOICES = 6,
    KNOBS = 5
};

typedef struct {
    occplan_matmul_config config;
    double distance;
} neighbour;

static uint32_t *knob(occplan_matmul_config *config, size_t index)
{
    uint32_t *knobs[KNOBS] = {&config->block_m, &config->block_n, &config->block_k,
                              &config->num_warps, &config->num_stages};
    return knobs[index];
}

/* 0 where there is no such choice. The first is the value itself. */
static uint32_t choice(uint32_t value, size_t index, size_t which, uint32_t fewest_stages)
{
    uint32_t power = 1U << doublings(value);
    const uint32_t sides[CHOICES] = {value,     value / 16 * 16,     power,
                                     power / 2, MIN(power / 4, 128), value < 128 ? 2 * power : 0};
    const uint32_t warps[CHOICES] = {value, MIN(power, 16), value < 8 ? 8 : 0};
    const uint32_t stages[CHOICES] = {
        value,         value - 1,     value > 3 ? MIN(value - 2, 5) : 0,
        MIN(value, 4), MIN(value, 3), MIN(value, 2)};
    const uint32_t *choices = index < 3 ? sides : index == 3 ? warps : stages;
    for (size_t earlier = 0; earlier < which; earlier++)
        if (choices[earlier] == choices[which])
            return 0;
    return which && index == 4 && choices[which] < fewest_stages ? 0 : choices[which];
}

static bool can_launch(const matmul_problem *problem, neighbour *candidate)
{
    matmul_kernel kernel;
    occplan_derive_kernel(problem, &candidate->config, &kernel);
    occplan_launch launch = occplan_matmul_launch(&kernel);
    candidate->distance += kernel.spill_risk == OCCPLAN_SPILL_LIKELY ? 3 : 0;
    return !kernel.refusal && kernel.config.num_warps == candidate->config.num_warps &&
           occplan_residency_of(&problem->gpu->info, &launch).launchable;
}

static int by_distance(gconstpointer a, gconstpointer b)
{
    double left = ((const neighbour *)a)->distance;
    double right = ((const neighbour *)b)->distance;
    return THREE_WAY(left, right);
}

/* One that makes all the changes of a nearer one, and more, is no news. */
static bool goes_beyond(occplan_matmul_config candidate, occplan_matmul_config nearer,
                        occplan_matmul_config original)
{
    for (size_t i = 0; i < KNOBS; i++)
        if (*knob(&nearer, i) != *knob(&original, i) &&
            (*knob(&candidate, i) == *knob(&original, i) ||
             *knob(&candidate, i) > *knob(&nearer, i)))
            return false;
    return true;
}

size_t occplan_nearest_configs(const matmul_problem *problem, const occplan_matmul_config *config,
                               occplan_matmul_config nearest[MOST_ALTERNATIVES])
{
    occplan_matmul_config original = *config;
    original.smem = original.regs = 0;
    original.skew = (uint32_t)round_up(original.skew, 16);
    g_autoptr(GArray) found = g_array_new(FALSE, FALSE, sizeof(neighbour));
    for (size_t number = 0; number < (size_t)CHOICES * CHOICES * CHOICES * CHOICES * CHOICES;
         number++) {
        neighbour candidate = {original, 0};
        bool exists = true;
        for (size_t i = 0, rest = number; i < KNOBS && exists; i++, rest /= CHOICES) {
            uint32_t before = *knob(&original, i);
            uint32_t after = *knob(&candidate.config, i) =
                choice(before, i, rest % CHOICES, problem->style->fewest_stages);
            exists = after != 0;
            candidate.distance +=
                after == before || !exists ? 0 : 0.5 + fabs(log2((double)after / before));
        }
        if (exists && can_launch(problem, &candidate))
            g_array_append_val(found, candidate);
    }
    g_array_sort(found, by_distance);
    size_t count = 0;
    for (size_t i = 0; i < found->len && count < MOST_ALTERNATIVES; i++) {
        occplan_matmul_config candidate = g_array_index(found, neighbour, i).config;
        bool news = true;
        for (size_t j = 0; j < count; j++)
            news = news && !goes_beyond(candidate, nearest[j], original);
        if (news)
            nearest[count++] = candidate;
    }
    return count;
}
