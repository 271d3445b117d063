#include "show/json/json.h"

#include "advice/findings.h"
#include "matmul/matmul.h"

static json_t *json_of_config(const occplan_matmul_config *config)
{
    return json_pack("{si si si so so si si s[ii]}", "block_m", config->block_m, "block_n",
                     config->block_n, "block_k", config->block_k, "num_warps",
                     json_count(config->num_warps ? (int64_t)config->num_warps : -1), "num_stages",
                     json_count(config->num_stages ? (int64_t)config->num_stages : -1), "skew",
                     config->skew, "split_k", MAX(config->split_k, 1), "cluster",
                     MAX(config->cluster_m, 1), MAX(config->cluster_n, 1));
}

static void add_problem(json_t *object, const occplan_matmul *matmul)
{
    uint32_t dtype = matmul->dtype ? matmul->dtype : OCCPLAN_FP16;
    JSON_SET(object, "style", json_string(occplan_matmul_style_name(matmul->style)));
    JSON_SET(object, "dtype", json_string(occplan_dtype_name(dtype)));
    JSON_SET(object, "b_dtype",
             json_string(occplan_dtype_name(matmul->b_dtype ? matmul->b_dtype : dtype)));
    JSON_SET(object, "layout", json_string(occplan_layout_name(matmul->layout)));
    JSON_SET(object, "loads", json_string(occplan_loads_name(matmul->loads)));
    JSON_SET(object, "persistent", json_boolean(matmul->persistent));
    JSON_SET(object, "cache", json_string(occplan_cache_name(matmul->cache)));
    JSON_SET(object, "shape",
             matmul->m ? json_pack("[III]", (json_int_t)matmul->m, (json_int_t)matmul->n,
                                   (json_int_t)matmul->k)
                       : json_null());
}

json_t *json_of_matmul(const occplan_gpu *gpu, const occplan_matmul_plan *plan)
{
    json_t *object = json_of_plan(gpu, plan->plan);
    json_t *alternatives = json_array();
    for (size_t i = 0; i < plan->alternative_count; i++)
        json_array_append_new(alternatives, json_of_config(&plan->alternatives[i]));
    /* Whichever list says why it cannot launch comes first. */
    bool refused = occplan_matmul_refusal(plan);
    json_add_findings(object, plan->findings, refused || plan->launchable);
    if (refused) {
        JSON_SET(object, "blocks_per_sm", json_integer(0));
        JSON_SET(object, "concurrent_blocks", json_count(occplan_gpu_describe(gpu)->sms ? 0 : -1));
        JSON_SET(object, "occupancy", json_real(0));
    }
    add_problem(object, plan->matmul);
    JSON_SET(object, "launchable", json_boolean(plan->launchable));
    JSON_SET(object, "config", json_of_config(plan->config));
    JSON_SET(object, "smem", json_count((int64_t)plan->smem));
    JSON_SET(object, "smem_breakdown",
             json_pack("{sI sI sI sb}", "operands", (json_int_t)plan->smem_operands, "epilogue",
                       (json_int_t)plan->smem_epilogue, "barriers", (json_int_t)plan->smem_barriers,
                       "epilogue_reuses_operands", plan->smem_is_shared));
    JSON_SET(object, "smem_estimated", json_boolean(plan->smem_estimated));
    JSON_SET(object, "regs", json_integer(plan->regs));
    JSON_SET(object, "regs_estimated", json_boolean(!plan->config->regs));
    JSON_SET(object, "spill_risk", json_string(spill_risk_names[plan->spill_risk]));
    JSON_SET(object, "tmem_columns", json_integer(plan->tmem_columns));
    JSON_SET(object, "blocks", json_count(plan->blocks ? (int64_t)plan->blocks : -1));
    JSON_SET(object, "tile_waste", plan->blocks ? json_real(plan->tile_waste) : json_null());
    JSON_SET(object, "wave_waste",
             plan->plan->residency->waves > 0 ? json_real(plan->wave_waste) : json_null());
    JSON_SET(object, "microseconds", json_measure(plan->microseconds));
    JSON_SET(object, "tensor_instructions",
             json_count(plan->blocks ? (int64_t)plan->tensor_instructions : -1));
    JSON_SET(object, "tensor_instructions_sum", occplan_json_string(plan->tensor_instructions_sum));
    JSON_SET(object, "alternatives", alternatives);
    return object;
}

json_t *json_of_ranking(const ranking *r)
{
    json_t *object = json_about(r->gpu);
    json_t *configs = json_array();
    for (const occplan_matmul_rank *rank = r->ranks; rank < r->ranks + r->shown; rank++) {
        json_t *config = json_of_config(&r->configs[rank->index]);
        JSON_SET(config, "index", json_integer(rank->index));
        JSON_SET(config, "smem", json_count((int64_t)rank->smem));
        JSON_SET(config, "launchable", json_boolean(rank->launchable));
        JSON_SET(config, "impossible", json_boolean(rank->impossible));
        JSON_SET(config, "blocks_per_sm", json_integer(rank->blocks_per_sm));
        JSON_SET(config, "spill_risk", json_string(spill_risk_names[rank->spill_risk]));
        JSON_SET(config, "microseconds", json_measure(rank->microseconds));
        json_array_append_new(configs, config);
    }
    add_problem(object, r->matmul);
    JSON_SET(object, "configs", configs);
    JSON_SET(object, "caveat", occplan_json_string(r->caveat));
    json_t *findings = json_array();
    if (r->caveat)
        json_array_append_new(findings, json_of_finding(&(occplan_finding){
                                            .code = occplan_code_spelling(CODE_UNMEASURED),
                                            .message = r->caveat,
                                            .confidence = OCCPLAN_POSSIBLE}));
    JSON_SET(object, "findings", findings);
    return object;
}
