/* Which SMs can share a cluster: launch clusters, and join the SMs that meet in one. */
#include "device/session.h"

static uint32_t leader(uint32_t *leaders, uint32_t sm)
{
    while (leaders[sm] != sm)
        sm = leaders[sm] = leaders[leaders[sm]];
    return sm;
}

/* False when an SM id is outside the count, as it can be under MPS. */
static bool join_clusters(const occplan_trace *trace, uint32_t size, uint32_t sms,
                          uint32_t *leaders, bool *seen)
{
    for (size_t i = 0; i < trace->block_count; i++) {
        uint32_t sm = trace->blocks[i].sm;
        if (sm >= sms)
            return false;
        seen[sm] = true;
        uint32_t a = leader(leaders, sm);
        uint32_t b = leader(leaders, trace->blocks[i - i % size].sm);
        leaders[MAX(a, b)] = MIN(a, b);
    }
    return true;
}

static char *list_groups(uint32_t *leaders, const bool *seen, uint32_t sms)
{
    g_autoptr(GString) list = g_string_new("[");
    for (uint32_t first = 0; first < sms; first++) {
        if (!seen[first])
            return NULL;
        if (leader(leaders, first) != first)
            continue;
        g_string_append_printf(list, "%s[%u", first ? "," : "", first);
        for (uint32_t sm = first + 1; sm < sms; sm++)
            if (leader(leaders, sm) == first)
                g_string_append_printf(list, ",%u", sm);
        g_string_append_c(list, ']');
    }
    return g_strconcat(list->str, "]", NULL);
}

occplan_status occplan_find_cluster_groups(occplan_device *device, char **groups,
                                           occplan_error *error)
{
    const occplan_gpu_info *info = occplan_gpu_describe(device->gpu);
    *groups = NULL;
    if (!info->arch->max_cluster_portable)
        return OCCPLAN_OK;
    g_autofree uint32_t *leaders = g_new(uint32_t, info->sms);
    g_autofree bool *seen = g_new0(bool, info->sms);
    for (uint32_t sm = 0; sm < info->sms; sm++)
        leaders[sm] = sm;
    /* Sizes that do not divide each other cut a group in different places. */
    for (uint32_t size = 2; size <= info->arch->max_cluster_portable; size++) {
        occplan_launch launch = OCCPLAN_LAUNCH_INIT;
        launch.threads.x = 32;
        launch.smem = info->arch->smem_per_block_optin;
        launch.cluster.x = size;
        launch.grid.x = size * info->sms;
        g_autoptr(occplan_trace) trace = NULL;
        TRY(occplan_device_probe(device, &launch, &trace, error));
        if (!join_clusters(trace, size, info->sms, leaders, seen))
            return OCCPLAN_OK;
    }
    *groups = list_groups(leaders, seen, info->sms);
    return OCCPLAN_OK;
}
