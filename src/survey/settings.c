#include "survey/settings.h"

#include "support/number.h"

#include <string.h>

static const char *const gate_keys[] = {"min_blocks", "min_occupancy", "max_spill", "max_stack"};

const char *occplan_settings_key(size_t index)
{
    size_t launch_keys = 0;
    while (occplan_launch_key(launch_keys))
        launch_keys++;
    if (index < launch_keys)
        return occplan_launch_key(index);
    return index - launch_keys < G_N_ELEMENTS(gate_keys) ? gate_keys[index - launch_keys] : NULL;
}

static occplan_status parse_share(const char *text, double *share, occplan_error *error)
{
    bool percent = g_str_has_suffix(text, "%");
    g_autofree char *number = g_strndup(text, strlen(text) - percent);
    double value = 0;
    TRY(occplan_parse_real(number, true, &value, error));
    value /= percent ? 100 : 1;
    if (value < 0 || value > 1)
        return BAD_INPUT(error, "'%.40s' is outside 0 to 1; write a half as 0.5 or 50%%", text);
    *share = value;
    return OCCPLAN_OK;
}

occplan_status occplan_settings_set(kernel_settings *settings, const char *key, const char *value,
                                    occplan_error *error)
{
    g_autofree char *name = g_strdelimit(g_strdup(key), "-", '_');
    gates *g = &settings->gates;
    if (g_str_equal(name, "min_blocks"))
        return occplan_parse_count(value, 0, INT32_MAX, (uint64_t *)&g->min_blocks, error);
    if (g_str_equal(name, "min_occupancy"))
        return parse_share(value, &g->min_occupancy, error);
    if (g_str_equal(name, "max_spill"))
        return occplan_parse_size(value, (uint64_t *)&g->max_spill, error);
    if (g_str_equal(name, "max_stack"))
        return occplan_parse_size(value, (uint64_t *)&g->max_stack, error);
    TRY(occplan_launch_set(&settings->launch, key, value, error));
    settings->smem_given |= g_str_equal(name, "smem") || g_str_equal(name, "smem_per_thread");
    settings->static_smem_given |= g_str_equal(name, "static_smem");
    return OCCPLAN_OK;
}
