/* Probes, explanations and pairs of kernels. */
#include "show/json/json.h"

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

void json_add_slot_use(json_t *object, const occplan_explanation *explanation)
{
    json_t *idle = explanation->slot_use < 0 ? json_null() : json_array();
    for (size_t i = 0; i < explanation->idle_count; i++)
        json_array_append_new(idle, json_pack("{ss sf}", "code", explanation->idle[i]->code,
                                              "share", explanation->idle[i]->share));
    JSON_SET(object, "achieved_occupancy",
             explanation->achieved_occupancy < 0 ? json_null()
                                                 : json_real(explanation->achieved_occupancy));
    JSON_SET(object, "slot_use",
             explanation->slot_use < 0 ? json_null() : json_real(explanation->slot_use));
    JSON_SET(object, "idle", idle);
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
    json_add_slot_use(object, explanation);
    JSON_SET(object, "slot_use_inferred",
             explanation->slot_use < 0 ? json_null() : json_real(explanation->slot_use_inferred));
    return object;
}

json_t *json_of_traced_launch(const occplan_trace *trace, const occplan_explanation *explanation)
{
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    json_t *object = json_of_explanation(trace->gpu, explanation);
    JSON_SET(object, "kernel", occplan_json_string(trace->kernel));
    JSON_SET(
        object, "measured",
        json_of_counts(seen->measured_blocks_per_sm, (int64_t)seen->measured_concurrent_blocks));
    JSON_SET(object, "microseconds",
             json_measure((double)(seen->last_end_ns - seen->first_start_ns) / 1e3));
    JSON_SET(object, "untraced_microseconds", json_measure((double)trace->untraced_ns / 1e3));
    return object;
}

json_t *json_of_corun(const occplan_gpu *gpu, const occplan_corun *corun, int64_t measured)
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
    if (measured >= 0) {
        JSON_SET(object, "measured",
                 json_pack("{sb sI}", "corun", measured > 0, "second_blocks_per_sm",
                           (json_int_t)measured));
        JSON_SET(object, "agrees", json_boolean(measured == corun->second_blocks_per_sm));
    }
    return object;
}
