#include "gates.h"

occplan_status answer_on_gpus(cli *c, const occplan_gpu *gpu, const char *subject,
                              gpu_answer answer, const void *data)
{
    g_auto(gates) g = {0};
    TRY(gates_read(c, gpu, &g));
    c->answered_no = true; /* until it launches somewhere */
    if (gpu) {
        TRY(answer(c, gpu, data, &g, NULL, &c->json));
        return gates_report(c, &g);
    }
    doc_table *comparison = report_comparison(c->doc, subject);
    if (wants_json(c))
        JSON_SET(c->json = json_about(NULL), "plans", json_array());
    g_autoptr(GPtrArray) gpus = common_gpus(c);
    for (size_t i = 0; i < gpus->len; i++) {
        json_t *json = NULL;
        TRY(answer(c, gpus->pdata[i], data, &g, comparison, &json));
        json_array_append_new(json_object_get(c->json, "plans"), json);
    }
    return gates_report(c, &g);
}

static occplan_status plan_on(cli *c, const occplan_gpu *gpu, const void *launch, gates *g,
                              doc_table *comparison, json_t **json)
{
    uint64_t wanted = 0;
    block_target target = {0};
    g_autoptr(occplan_plan) plan = NULL;
    TRY(flag_count(c, "target-blocks", 1, INT32_MAX, &wanted));
    TRY(occplan_plan_launch(gpu, launch, &plan, c->error));
    if (wanted)
        TRY(find_block_target(gpu, plan->launch, (uint32_t)wanted, &target, c->error));
    gates_check(g, NULL, gpu, plan);
    c->answered_no = c->answered_no && !plan->residency->launchable;
    if (wants_json(c)) {
        *json = json_of_plan(gpu, plan);
        if (wanted)
            JSON_SET(*json, "target", json_of_target(&target));
    } else if (comparison) {
        report_compared_plan(c->doc, comparison, gpu, plan, NULL);
        if (wanted)
            doc_item(c->doc, NULL, "%s: for %" PRIu64 " per SM, at most --smem %s or --regs %s",
                     occplan_gpu_describe(gpu)->id, wanted, phrase_count(c->doc, target.smem),
                     phrase_count(c->doc, target.regs));
    } else {
        report_plan(c->doc, gpu, plan, wanted ? &target : NULL);
    }
    return OCCPLAN_OK;
}

occplan_status run_plan(cli *c)
{
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_gpu) from_file = NULL;
    g_autoptr(occplan_gpu) gpu = NULL;
    TRY(read_launch(c, &launch, &from_file));
    TRY(choose_gpu(c, gpu_flags(c), from_file, launch.cluster.x != 0, &gpu));
    const char *flags = gpu ? "" : phrase_launch(c->doc, &launch);
    return answer_on_gpus(c, gpu, *flags ? flags : "An empty kernel", plan_on, &launch);
}
