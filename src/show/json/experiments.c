/* `pipes`, `sweep` and `verify`. */
#include "show/json/json.h"

#include "device/pipe_figures.h"

static const char *const way_keys[MIX_WAY_COUNT] = {"one_warp", "split_by_warp", "two_kernels"};

static json_t *json_of_mix(const occplan_pipe_mix *mix)
{
    json_t *overlaps = json_object();
    json_t *cycles = json_object();
    for (occplan_mix_way way = 0; way < MIX_WAY_COUNT; way++) {
        JSON_SET(overlaps, way_keys[way], json_real(occplan_overlap(mix, way)));
        JSON_SET(cycles, way_keys[way], json_real(mix->together_cycles[way]));
    }
    return json_pack("{s[ss] s[ii] s[ff] so so}", "units", pipe_names[mix->pipes[0]],
                     pipe_names[mix->pipes[1]], "instructions", mix->instructions[0],
                     mix->instructions[1], "cycles_alone", mix->alone_cycles[0],
                     mix->alone_cycles[1], "cycles_together", cycles, "overlap", overlaps);
}

json_t *json_of_pipes(const occplan_gpu *gpu, const occplan_pipe_results *results)
{
    const occplan_gpu_info *info = occplan_gpu_describe(gpu);
    json_t *rates = json_object();
    for (occplan_rate rate = 0; rate < G_N_ELEMENTS(pipe_units); rate++)
        JSON_SET(rates, pipe_units[rate].key,
                 json_pack(
                     "{so so so}", "peak_fma_per_clock", json_count(info->rates[rate]), "peak_tops",
                     json_measure(occplan_tera_operations(info, info->rates[rate])),
                     "measured_fma_per_clock", json_measure(occplan_measured_rate(results, rate))));
    json_t *mixes = json_array();
    for (size_t i = 0; results && i < results->mix_count; i++)
        json_array_append_new(mixes, json_of_mix(&results->mixes[i]));
    json_t *object = json_about(gpu);
    JSON_SET(object, "measured", json_boolean(results));
    JSON_SET(object, "rates", rates);
    JSON_SET(object, "mixes", mixes);
    return object;
}

static json_t *json_of_workload(const sweep_result *result)
{
    json_t *points = json_array();
    for (size_t i = 0; i < result->timings->count; i++)
        json_array_append_new(
            points, json_pack("{sI so}", "blocks", (json_int_t)result->timings->points[i].blocks,
                              "microseconds", json_measure(result->timings->points[i].time)));
    json_t *steps = json_array();
    for (size_t i = 0; i < result->timings->step_count; i++)
        json_array_append_new(
            steps,
            json_integer((json_int_t)result->timings->points[result->timings->steps[i]].blocks));
    return json_pack(
        "{ss sI so so so so so so so}", "workload", result->workload, "concurrent_blocks",
        (json_int_t)result->explanation->plan->residency->concurrent_blocks, "steps_after", steps,
        "one_sm_microseconds", json_measure((double)result->alone_ns / 1e3),
        "two_tpcs_microseconds", json_measure((double)result->other_tpc_ns / 1e3),
        "one_tpc_microseconds", json_measure((double)result->same_tpc_ns / 1e3), "relative_error",
        json_measure(result->error), "findings", json_of_findings(result->explanation->findings),
        "timings", points);
}

json_t *json_of_sweep(const sweep_result *results, size_t count)
{
    json_t *object = json_about(results->trace->gpu);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, json_of_workload(&results[i]));
    JSON_SET(object, "workloads", list);
    return object;
}

json_t *json_of_verification(const verify_result *result)
{
    json_t *mismatches = json_array();
    for (size_t i = 0; i < result->mismatch_count; i++)
        json_array_append_new(mismatches, json_string(result->mismatches[i]));
    json_t *object = json_about(result->gpu);
    JSON_SET(object, result->pairs ? "pairs" : "launches", json_count((int64_t)result->count));
    JSON_SET(object, "seed", json_count((int64_t)result->seed));
    JSON_SET(object, "model_mismatches", json_count((int64_t)result->mismatch_count));
    JSON_SET(object, "api_mismatches",
             json_count(result->pairs ? -1 : (int64_t)result->api_mismatches));
    JSON_SET(object, "refused", json_count((int64_t)result->refused));
    JSON_SET(object, "disturbed", json_count((int64_t)result->disturbed));
    JSON_SET(object, "mismatches", mismatches);
    return object;
}
