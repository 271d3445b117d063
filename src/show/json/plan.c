#include "show/json/json.h"

#include "launch/writing.h"

enum {
    SCHEMA = 1
};

json_t *json_count(int64_t value)
{
    return value < 0 ? json_null() : json_integer(value);
}

json_t *json_measure(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return value > 0 && value < G_MAXDOUBLE
               ? json_real(g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.6g", value), NULL))
               : json_null();
}

json_t *json_about(const occplan_gpu *gpu)
{
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    if (!info)
        return json_pack("{si}", "schema", SCHEMA);
    return json_pack(
        "{si so so ss so so}", "schema", SCHEMA, "gpu", occplan_json_string(info->name), "gpu_id",
        occplan_json_string(info->id), "arch", info->arch->name, "sms",
        json_count(info->sms ? (int64_t)info->sms : -1), "mig", occplan_json_string(info->mig));
}

json_t *json_of_finding(const occplan_finding *f)
{
    if (!f)
        return json_null();
    return json_pack(
        "{ss so ss so so so so}", "code", f->code, "message", occplan_json_string(f->message),
        "confidence", occplan_confidence_name(f->confidence), "evidence",
        occplan_json_string(f->evidence), "experiment", occplan_json_string(f->experiment), "fix",
        occplan_json_string(f->fix), "cuda_error", occplan_json_string(f->cuda_error));
}

json_t *json_of_findings(const occplan_findings *findings)
{
    json_t *list = json_array();
    for (size_t i = 0; occplan_findings_at(findings, i); i++)
        json_array_append_new(list, json_of_finding(occplan_findings_at(findings, i)));
    return list;
}

void json_add_findings(json_t *object, const occplan_findings *more, bool first)
{
    g_autoptr(json_t) added = json_of_findings(more);
    json_t *present = json_object_get(object, "findings");
    json_array_extend(first ? added : present, first ? present : added);
    if (first)
        json_object_set(object, "findings", added);
}

json_t *json_of_limits(const uint32_t *limits)
{
    json_t *object = json_object();
    for (occplan_resource r = 0; occplan_resource_name(r); r++)
        JSON_SET(object, occplan_resource_name(r),
                 json_count(limits[r] == OCCPLAN_UNLIMITED ? -1 : (int64_t)limits[r]));
    return object;
}

json_t *json_of_limiters(uint32_t limiters)
{
    json_t *list = json_array();
    for (occplan_resource r = 0; occplan_resource_name(r); r++)
        if (limiters >> r & 1)
            json_array_append_new(list, json_string(occplan_resource_name(r)));
    return list;
}

static json_t *json_of_gains(const occplan_plan *plan)
{
    json_t *list = json_array();
    for (size_t i = 0; i < plan->gain_count; i++) {
        const occplan_gain *gain = plan->gains[i];
        json_t *changes = json_object();
        for (size_t c = 0; c < gain->change_count; c++)
            JSON_SET(changes, gain->changes[c].key, json_integer(gain->changes[c].to));
        json_array_append_new(list, json_pack("{so si sf ss ss? ss}", "changes", changes,
                                              "blocks_per_sm", gain->blocks_per_sm, "occupancy",
                                              gain->occupancy, "message", gain->message, "line",
                                              gain->line, "risk", gain->risk));
    }
    return list;
}

json_t *json_of_plan(const occplan_gpu *gpu, const occplan_plan *plan)
{
    const occplan_residency *r = plan->residency;
    json_t *object = json_about(gpu);
    JSON_SET(object, "launch", occplan_launch_to_json(plan->launch));
    JSON_SET(object, "threads",
             json_integer((json_int_t)MIN(occplan_dim3_count(plan->launch->threads), INT64_MAX)));
    JSON_SET(object, "threads_chosen", json_boolean(plan->threads_chosen));
    JSON_SET(object, "launchable", json_boolean(r->launchable));
    JSON_SET(object, "blocks_per_sm", json_integer(r->blocks_per_sm));
    JSON_SET(object, "api_blocks_per_sm", json_integer(r->api_blocks_per_sm));
    JSON_SET(object, "concurrent_blocks",
             json_count(occplan_gpu_describe(gpu)->sms ? (int64_t)r->concurrent_blocks : -1));
    JSON_SET(object, "upper_bound", json_boolean(r->upper_bound));
    JSON_SET(object, "occupancy", json_real(r->occupancy));
    JSON_SET(object, "max_threads_per_block", json_integer(r->max_threads_per_block));
    JSON_SET(object, "waves", r->waves > 0 ? json_real(r->waves) : json_null());
    JSON_SET(object, "carveout_bytes", json_integer(r->carveout_bytes));
    JSON_SET(object, "limits", json_of_limits(r->limits));
    JSON_SET(object, "limiters", json_of_limiters(r->limiters));
    JSON_SET(object, "gains", json_of_gains(plan));
    JSON_SET(object, "headroom",
             json_pack("{so so}", "regs", json_count(plan->headroom_regs), "smem",
                       json_count(plan->headroom_smem)));
    JSON_SET(object, "findings", json_of_findings(plan->findings));
    return object;
}

json_t *json_of_one_or_many(json_t *plans)
{
    g_autoptr(json_t) list = plans;
    if (json_array_size(list) == 1)
        return json_incref(json_array_get(list, 0));
    json_t *object = json_about(NULL);
    json_object_set(object, "plans", list);
    return object;
}

void json_add_target(json_t *plan, const block_target *target)
{
    JSON_SET(plan, "target",
             json_pack("{si so so so so}", "blocks_per_sm", target->blocks, "carveout",
                       json_count(target->carveout), "smem", json_count(target->smem), "regs",
                       json_count(target->regs), "threads", json_count(target->threads)));
}

json_t *json_of_gpu(const occplan_gpu *gpu)
{
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    json_t *aliases = json_array();
    for (const char *const *alias = info->aliases; *alias; alias++)
        json_array_append_new(aliases, occplan_json_string(*alias));
    json_t *profiles = json_object();
    for (size_t i = 0; i < info->mig_profile_count; i++)
        JSON_SET(profiles, info->mig_profiles[i].name, json_integer(info->mig_profiles[i].sms));
    json_t *sizes = json_array();
    for (const uint32_t *size = info->sm_counts; size && *size; size++)
        json_array_append_new(sizes, json_integer(*size));
    return json_pack(
        "{so so so ss so so si si si si so so}", "name", occplan_json_string(info->name), "id",
        occplan_json_string(info->id), "aliases", aliases, "arch", info->arch->name, "family",
        occplan_json_string(info->arch->family), "sms",
        json_count(info->sms ? (int64_t)info->sms : -1), "max_threads_per_sm",
        info->arch->max_threads_per_sm, "max_blocks_per_sm", info->arch->max_blocks_per_sm,
        "smem_per_sm", info->arch->smem_per_sm, "smem_per_block_optin",
        info->arch->smem_per_block_optin, "mig", profiles, "sm_counts", sizes);
}
