#include "search/traits.h"

#include "launch/launch.h"
#include "model/gpu.h"
#include "model/launch.h"
#include "model/residency.h"
#include "support/statistics.h"

#include <math.h>
#include <stdlib.h>

/* In deviations of a trait. */
static const double REACH = 1.5;
static const double LABEL_DISTANCE = 2;

typedef enum {
    ALL_WARPS, /* the fewer, the more work each has */
    CRAMMING,  /* large sizes on few warps, where a kernel runs out of registers */
    SMS_IN_USE,
    WAVE_FILL,
    RESIDENT_WARPS,
    SPILLS,
    LAUNCH_TRAITS
} launch_trait;

static double *column_at(const traits *t, size_t index)
{
    return t->values + index * t->configs;
}

/* Keeps the next column if it tells configs apart. An unknown value counts as the mean. */
static void keep_if_varied(traits *t, bool is_label)
{
    double *column = column_at(t, t->count);
    double known = 0, mean = 0, squares = 0;
    bool varies = false;
    for (size_t i = 0; i < t->configs; i++) {
        varies |= column[i] != column[0];
        if (isnan(column[i]) || is_label)
            continue;
        double step = column[i] - mean;
        mean += step / ++known;
        squares += step * (column[i] - mean);
    }
    if (is_label ? !varies : squares <= 1e-12)
        return;
    for (size_t i = 0; i < t->configs && !is_label; i++)
        column[i] = isnan(column[i]) ? 0 : (column[i] - mean) / sqrt(squares / known);
    t->is_label[t->count++] = is_label;
}

static void replace_by_ranks(double *column, size_t count)
{
    g_autofree double *levels = g_memdup2(column, count * sizeof *column);
    size_t different = 1;
    qsort(levels, count, sizeof *levels, occplan_ascending);
    for (size_t i = 1; i < count; i++)
        if (levels[i] != levels[different - 1])
            levels[different++] = levels[i];
    for (size_t i = 0; i < count; i++) {
        const double *level =
            bsearch(&column[i], levels, different, sizeof *levels, occplan_ascending);
        column[i] = (double)(level - levels);
    }
}

/* Sizes matter by their ratios, and their logarithms add up to a config's `bulk`. Numbers that
 * reach down to 0 are no sizes, and go by their order.
 */
static occplan_status add_setting(const occplan_search_space *space, size_t setting, traits *t,
                                  double *bulks, occplan_error *error)
{
    double *column = column_at(t, t->count);
    bool is_label = space->labels && space->labels[setting];
    bool are_sizes = !is_label;
    for (size_t i = 0; i < t->configs; i++) {
        column[i] = space->settings[i * space->setting_count + setting];
        if (!isfinite(column[i]))
            return BAD_INPUT(error, "configs[%zu]: setting %zu is not a finite number", i, setting);
        are_sizes &= column[i] > 0;
    }
    for (size_t i = 0; i < t->configs && are_sizes; i++) {
        column[i] = log2(column[i]);
        bulks[i] += column[i];
    }
    if (!are_sizes)
        replace_by_ranks(column, t->configs);
    keep_if_varied(t, is_label);
    return OCCPLAN_OK;
}

/* False if it cannot launch. What is unknown is left alone. */
static bool describe_launch(const occplan_gpu *gpu, const occplan_launch *launch, double bulk,
                            double *figures)
{
    double blocks = (double)dim_count(launch->grid);
    double warps = MAX(ceil((double)dim_count(launch->threads) / WARP_SIZE), 1);
    double waves = gpu && gpu->info.sms ? blocks / gpu->info.sms : 0;
    figures[SPILLS] = log2(1 + (double)launch->spill_bytes);
    if (launch->threads.x) /* the warps are usually among the sizes too */
        figures[CRAMMING] = bulk - 2 * log2(warps);
    if (blocks > 0)
        figures[ALL_WARPS] = log2(blocks * warps);
    if (waves > 0) {
        figures[SMS_IN_USE] = log2(MIN(waves, 1));
        figures[WAVE_FILL] = log2(waves / ceil(waves));
    }
    if (!gpu || !launch->threads.x)
        return true;
    occplan_residency residency = occplan_residency_of(&gpu->info, launch);
    double resident = MIN(residency.blocks_per_sm, waves > 0 ? ceil(waves) : INFINITY);
    if (resident > 0 && (launch->regs || own_smem(launch)))
        figures[RESIDENT_WARPS] = log2(resident * warps);
    return residency.launchable;
}

static occplan_status add_launches(const occplan_search_space *space, const double *bulks,
                                   traits *t, occplan_error *error)
{
    size_t count = t->configs * LAUNCH_TRAITS;
    g_autofree double *figures = g_new0(double, count);
    for (size_t i = 0; i < count; i++)
        figures[i] = NAN;
    for (size_t i = 0; i < t->configs; i++) {
        occplan_launch launch;
        if (!space->launches[i])
            continue;
        TRY_AT(occplan_read_launch(space->launches[i], &launch, error), error, "configs[%zu]", i);
        t->cannot_launch[i] =
            !describe_launch(space->gpu, &launch, bulks[i], figures + i * LAUNCH_TRAITS);
    }
    for (launch_trait trait = 0; trait < LAUNCH_TRAITS; trait++) {
        for (size_t i = 0; i < t->configs; i++)
            column_at(t, t->count)[i] = figures[i * LAUNCH_TRAITS + trait];
        keep_if_varied(t, false);
    }
    return OCCPLAN_OK;
}

occplan_status occplan_traits_of(const occplan_search_space *space, traits *t, occplan_error *error)
{
    size_t most = (size_t)space->setting_count + LAUNCH_TRAITS;
    *t = (traits){space->count, 0, g_new(double, most * space->count), g_new(bool, most),
                  g_new0(bool, space->count)};
    g_autofree double *bulks = g_new0(double, space->count);
    for (size_t setting = 0; setting < space->setting_count; setting++)
        TRY(add_setting(space, setting, t, bulks, error));
    return space->launches ? add_launches(space, bulks, t, error) : OCCPLAN_OK;
}

void occplan_traits_clear(traits *t)
{
    g_free(t->values);
    g_free(t->is_label);
    g_free(t->cannot_launch);
}

/* Cubing a sum lets the effect of any three traits carry to configs that differ in all the rest. */
double occplan_likeness(const traits *t, size_t a, size_t b)
{
    double sum = 0;
    for (size_t i = 0; i < t->count; i++) {
        double distance = fabs(column_at(t, i)[a] - column_at(t, i)[b]);
        sum += exp(-(t->is_label[i] && distance > 0 ? LABEL_DISTANCE : distance) / REACH);
    }
    double mean = t->count ? sum / (double)t->count : 1;
    return mean * mean * mean;
}
