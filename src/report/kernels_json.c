#include "report/kernels.h"

static json_t *json_of_dims(occplan_dim3 dim)
{
    return dim.x ? json_pack("[III]", (json_int_t)dim.x, (json_int_t)dim.y, (json_int_t)dim.z)
                 : json_null();
}

json_t *json_of_kernel_name(const char *symbol)
{
    g_autofree char *name = occplan_demangle(symbol);
    return json_pack("{so so}", "name", occplan_json_string(name), "symbol",
                     occplan_json_string(symbol));
}

json_t *json_of_kernel_figures(const occplan_kernel *kernel, const occplan_gpu *gpu,
                               const occplan_plan *plan)
{
    json_t *object = json_object();
    const char *const texts[][2] = {{"format", kernel->format},
                                    {"arch", kernel->arch},
                                    {"target", kernel->target},
                                    {"note", kernel->note}};
    const struct {
        const char *key;
        int64_t value;
    } numbers[] = {{"regs", kernel->regs},
                   {"static_smem", kernel->static_smem},
                   {"smem", kernel->smem},
                   {"barriers", kernel->barriers},
                   {"tmem_columns", kernel->tmem_columns},
                   {"stack", kernel->stack_bytes},
                   {"spills", kernel->spill_bytes},
                   {"launch_bounds", kernel->launch_bounds}};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        JSON_SET(object, texts[i][0], occplan_json_string(texts[i][1]));
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        JSON_SET(object, numbers[i].key, json_count(numbers[i].value));
    JSON_SET(object, "threads", json_of_dims(kernel->threads));
    JSON_SET(object, "grid", json_of_dims(kernel->grid));
    JSON_SET(object, "cluster", json_of_dims(kernel->cluster));
    if (plan && !plan->threads_chosen)
        JSON_SET(object, "plan", json_of_plan(gpu, plan));
    else if (plan)
        JSON_SET(object, "best",
                 json_pack("{ss si sb sb si sf so}", "arch", occplan_gpu_describe(gpu)->arch->name,
                           "threads", plan->launch->threads.x, "threads_chosen", true, "launchable",
                           plan->residency->launchable, "blocks_per_sm",
                           plan->residency->blocks_per_sm, "occupancy", plan->residency->occupancy,
                           "limiters", json_of_limiters(plan->residency->limiters)));
    return object;
}
