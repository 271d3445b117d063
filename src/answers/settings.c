#include "answers/settings.h"

#include "model/search.h"
#include "support/names.h"
#include "support/number.h"

static const char *const gate_keys[] = {"min_blocks", "min_occupancy", "max_spill", "max_stack",
                                        "stubs"};

const char *occplan_settings_key(size_t index)
{
    size_t launch_keys = 0;
    while (occplan_launch_key(launch_keys))
        launch_keys++;
    if (index < launch_keys)
        return occplan_launch_key(index);
    return index - launch_keys < G_N_ELEMENTS(gate_keys) ? gate_keys[index - launch_keys] : NULL;
}

size_t occplan_settings_index(const char *key)
{
    size_t index = 0;
    while (occplan_settings_key(index) && !g_str_equal(occplan_settings_key(index), key))
        index++;
    return index;
}

occplan_status occplan_refuse_key(const char *key, const char *const *own_keys,
                                  occplan_error *error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    for (size_t i = 0; occplan_settings_key(i); i++)
        g_ptr_array_add(keys, (void *)occplan_settings_key(i));
    for (; *own_keys; own_keys++)
        g_ptr_array_add(keys, (void *)*own_keys);
    g_ptr_array_add(keys, NULL);
    g_autofree char *suggestion = occplan_suggestion(key, (const char *const *)keys->pdata);
    return BAD_INPUT(error, "unknown key '%.40s'%s", key, suggestion);
}

occplan_status occplan_settings_set(kernel_settings *settings, const char *key, const char *value,
                                    occplan_error *error)
{
    g_autofree char *name = g_strdelimit(g_strdup(key), "-", '_');
    gates *g = &settings->gates;
    if (g_str_equal(name, "min_blocks"))
        return occplan_parse_count(value, 0, INT32_MAX, (uint64_t *)&g->min_blocks, error);
    if (g_str_equal(name, "min_occupancy"))
        return occplan_parse_share(value, &g->min_occupancy, error);
    if (g_str_equal(name, "max_spill"))
        return occplan_parse_size(value, (uint64_t *)&g->max_spill, error);
    if (g_str_equal(name, "max_stack"))
        return occplan_parse_size(value, (uint64_t *)&g->max_stack, error);
    if (g_str_equal(name, "stubs")) {
        settings->accepts_stubs = g_ascii_strcasecmp(value, "accept") == 0;
        return settings->accepts_stubs || g_ascii_strcasecmp(value, "fail") == 0
                   ? OCCPLAN_OK
                   : BAD_INPUT(error, "'%.40s' is neither accept nor fail", value);
    }
    size_t index = occplan_settings_index(name);
    if (!occplan_settings_key(index))
        return occplan_refuse_key(key, (const char *[]){NULL}, error);
    TRY(occplan_launch_set(&settings->launch, key, value, error));
    settings->given |= 1U << index;
    settings->smem_given |= g_str_equal(name, "smem") || g_str_equal(name, "smem_per_thread");
    settings->static_smem_given |= g_str_equal(name, "static_smem");
    return OCCPLAN_OK;
}

bool occplan_gates_rest_on_regs(const gates *g, const occplan_gpu_info *gpu,
                                const occplan_launch *launch)
{
    if (launch->regs || !gates_count_blocks(g))
        return false;
    occplan_launch hungriest = occplan_with_most_regs(gpu, launch);
    hungriest = occplan_with_block_size(gpu, &hungriest);
    occplan_residency least = occplan_residency_of(gpu, &hungriest);
    return !gates_allow(g, &least);
}
