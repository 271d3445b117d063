#include "report/json.h"

#include "support/launch_text.h"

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

json_t *json_of_findings(const occplan_findings *findings)
{
    json_t *list = json_array();
    const occplan_finding *f = NULL;
    for (size_t i = 0; (f = occplan_findings_at(findings, i)); i++)
        json_array_append_new(list, json_pack("{ss so ss so so so so}", "code", f->code, "message",
                                              occplan_json_string(f->message), "confidence",
                                              occplan_confidence_name(f->confidence), "evidence",
                                              occplan_json_string(f->evidence), "experiment",
                                              occplan_json_string(f->experiment), "fix",
                                              occplan_json_string(f->fix), "cuda_error",
                                              occplan_json_string(f->cuda_error)));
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
        json_array_append_new(list, json_pack("{so si sf ss}", "changes", changes, "blocks_per_sm",
                                              gain->blocks_per_sm, "occupancy", gain->occupancy,
                                              "message", gain->message));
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

occplan_status find_block_target(const occplan_gpu *gpu, const occplan_launch *launch,
                                 uint32_t blocks, block_target *target, occplan_error *error)
{
    *target = (block_target){.blocks = blocks, .carveout = -1};
    occplan_residency residency = OCCPLAN_RESIDENCY_INIT;
    for (occplan_launch hinted = *launch;
         hinted.carveout >= 0 && hinted.carveout <= 100 && residency.blocks_per_sm < blocks;
         hinted.carveout++) {
        TRY(occplan_compute_residency(gpu, &hinted, &residency, error));
        if (residency.blocks_per_sm >= blocks && hinted.carveout > launch->carveout)
            target->carveout = hinted.carveout;
    }
    TRY(occplan_max_smem(gpu, launch, blocks, &target->smem, error));
    TRY(occplan_max_regs(gpu, launch, blocks, &target->regs, error));
    return occplan_max_threads(gpu, launch, blocks, &target->threads, error);
}

json_t *json_of_target(const block_target *target)
{
    return json_pack("{si so so so so}", "blocks_per_sm", target->blocks, "carveout",
                     json_count(target->carveout), "smem", json_count(target->smem), "regs",
                     json_count(target->regs), "threads", json_count(target->threads));
}

occplan_status plan_probed_launch(const occplan_trace *trace, bool grid_given, occplan_plan **plan,
                                  occplan_error *error)
{
    occplan_launch launch = *trace->launch;
    if (!grid_given && !trace->launch_error)
        launch.grid.x = 0;
    return occplan_plan_launch(trace->gpu, &launch, plan, error);
}

static json_t *json_of_counts(int64_t per_sm, int64_t in_all)
{
    return json_pack("{so so}", "blocks_per_sm", json_count(per_sm), "concurrent_blocks",
                     json_count(in_all));
}

json_t *json_of_probe(const occplan_trace *trace, const occplan_plan *plan)
{
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    json_t *object = json_of_plan(trace->gpu, plan);
    JSON_SET(
        object, "predicted",
        json_of_counts(seen->predicted_blocks_per_sm, (int64_t)seen->predicted_concurrent_blocks));
    JSON_SET(
        object, "measured",
        json_of_counts(seen->measured_blocks_per_sm, (int64_t)seen->measured_concurrent_blocks));
    JSON_SET(object, "api",
             json_pack("{so so}", "blocks_per_sm", json_count(trace->api_blocks_per_sm), "clusters",
                       json_count(trace->api_clusters)));
    JSON_SET(object, "agrees", json_boolean(seen->agrees));
    JSON_SET(object, "disturbed", json_boolean(seen->disturbed));
    JSON_SET(object, "launch_error", occplan_json_string(trace->launch_error));
    JSON_SET(object, "driver", occplan_json_string(trace->driver));
    JSON_SET(object, "source", occplan_json_string(trace->source));
    json_t *peaks = json_array();
    for (size_t sm = 0; sm < seen->sm_id_count; sm++)
        json_array_append_new(peaks, json_integer(seen->peak_by_sm[sm]));
    JSON_SET(object, "blocks_by_sm", peaks);
    return object;
}

json_t *json_of_explanation(const occplan_gpu *gpu, const occplan_explanation *explanation)
{
    json_t *object = json_of_plan(gpu, explanation->plan);
    JSON_SET(object, "findings", json_of_findings(explanation->findings));
    JSON_SET(object, "ruled_out", json_of_findings(explanation->ruled_out));
    JSON_SET(object, "notes", json_of_findings(explanation->plan->findings));
    JSON_SET(object, "verdict", occplan_json_string(explanation->verdict));
    JSON_SET(object, "limits_explain_it", json_boolean(explanation->limits_explain_it));
    JSON_SET(object, "observed_blocks",
             json_count(explanation->observed_blocks ? (int64_t)explanation->observed_blocks : -1));
    return object;
}

json_t *json_of_corun(const occplan_gpu *gpu, const occplan_corun *corun)
{
    json_t *object = json_about(gpu);
    JSON_SET(object, "corun", json_boolean(corun->corun));
    JSON_SET(object, "first_blocks_per_sm", json_integer(corun->first_blocks_per_sm));
    JSON_SET(object, "second_blocks_per_sm", json_integer(corun->second_blocks_per_sm));
    JSON_SET(object, "free_sms", json_integer(corun->free_sms));
    JSON_SET(object, "first_carveout_bytes", json_integer(corun->first_carveout_bytes));
    JSON_SET(object, "second_carveout_bytes", json_integer(corun->second_carveout_bytes));
    JSON_SET(object, "limits", json_of_limits(corun->limits));
    JSON_SET(object, "limiters", json_of_limiters(corun->limiters));
    JSON_SET(object, "findings", json_of_findings(corun->findings));
    return object;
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
    return json_pack("{so so so ss so so si si si si so}", "name", occplan_json_string(info->name),
                     "id", occplan_json_string(info->id), "aliases", aliases, "arch",
                     info->arch->name, "family", occplan_json_string(info->arch->family), "sms",
                     json_count(info->sms ? (int64_t)info->sms : -1), "max_threads_per_sm",
                     info->arch->max_threads_per_sm, "max_blocks_per_sm",
                     info->arch->max_blocks_per_sm, "smem_per_sm", info->arch->smem_per_sm,
                     "smem_per_block_optin", info->arch->smem_per_block_optin, "mig", profiles);
}
