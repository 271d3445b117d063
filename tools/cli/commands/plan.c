#include "cli.h"

typedef struct {
    occplan_launch launch;
    GPtrArray *gpus, *plans;
    block_target *targets; /* NULL unless asked for */
} answer;

static void clear(void *data)
{
    answer *a = data;
    g_clear_pointer(&a->gpus, g_ptr_array_unref);
    g_clear_pointer(&a->plans, g_ptr_array_unref);
    g_free(a->targets);
}

static occplan_status run(cli *c, result *r)
{
    answer *a = r->answer;
    uint64_t wanted = 0;
    g_autoptr(occplan_gpu) from_file = NULL;
    a->launch = (occplan_launch)OCCPLAN_LAUNCH_INIT;
    TRY(read_launch(c, false, &a->launch, &from_file));
    TRY(choose_gpus(c, from_file, a->launch.cluster.x != 0, &a->gpus));
    TRY(flag_count(c, "target-blocks", 1, INT32_MAX, &wanted));
    a->plans = g_ptr_array_new_with_free_func((GDestroyNotify)occplan_plan_free);
    a->targets = wanted ? g_new(block_target, a->gpus->len) : NULL;
    r->no = true; /* until it launches somewhere */
    for (size_t i = 0; i < a->gpus->len; i++) {
        const occplan_gpu *gpu = a->gpus->pdata[i];
        occplan_plan *plan = NULL;
        TRY(occplan_plan_launch(gpu, &a->launch, &plan, c->error));
        g_ptr_array_add(a->plans, plan);
        if (wanted)
            a->targets[i] = occplan_find_block_target(occplan_gpu_describe(gpu), plan->launch,
                                                      (uint32_t)wanted);
        gate_launch(c, gpu, &a->launch, NULL);
        r->no = r->no && !plan->residency->launchable;
    }
    return finish_gates(c, r);
}

static json_t *json(const void *data)
{
    const answer *a = data;
    json_t *plans = json_array();
    for (size_t i = 0; i < a->plans->len; i++) {
        json_array_append_new(plans, json_of_plan(a->gpus->pdata[i], a->plans->pdata[i]));
        if (a->targets)
            json_add_target(json_array_get(plans, i), &a->targets[i]);
    }
    return json_of_one_or_many(plans);
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    if (a->plans->len == 1) {
        report_plan(doc, a->gpus->pdata[0], a->plans->pdata[0], a->targets);
        return;
    }
    const char *flags = phrase_launch(doc, &a->launch);
    doc_table *table = report_comparison(doc, *flags ? flags : "An empty kernel");
    for (size_t i = 0; i < a->plans->len; i++) {
        report_compared_plan(doc, table, a->gpus->pdata[i], a->plans->pdata[i], NULL);
        if (a->targets)
            doc_item(doc, NULL, "%s: for %u per SM, at most --smem %s or --regs %s",
                     occplan_gpu_describe(a->gpus->pdata[i])->id, a->targets[i].blocks,
                     phrase_count(doc, a->targets[i].smem), phrase_count(doc, a->targets[i].regs));
    }
}

/* clang-format off */
static const option own_options[] = {
    {"The launch", "target-blocks", "N", "show the most registers, shared memory or threads for N blocks per SM"},
    {0},
};

const command plan_command = {
    .name = "plan",
    .summary = "plan one launch from its threads, registers and shared memory (the default command)",
    .examples =
        "  occplan --gpu titan-rtx --threads 256 --smem 61440\n"
        "  occplan --gpu a100 --regs 40\n"
        "  occplan --gpu h100 --threads 256 --smem 100K --target-blocks 3\n",
    .options = {gpu_options, launch_options, from_option, kernel_option, own_options, block_gate_options, memory_gate_options, baseline_option, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
