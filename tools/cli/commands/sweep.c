/* Time against block count, and on chosen SMs. */
#include "cli.h"

#include "show/reports/experiments.h"
#include "support/file.h"
#include "workloads.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_workload, occplan_workload_close)

enum {
    COUNTS_PER_SWEEP = 150
};

static const char *const workload_names[] = {"idle",     "fp32",  "tensor", "l2-read",
                                             "l2-write", "spill", "matmul", NULL};

static void result_clear(gpointer data)
{
    sweep_result *swept = data;
    occplan_timings_free(swept->timings);
    occplan_trace_free(swept->trace);
    occplan_explanation_free(swept->explanation);
}

/* An even spread, and both sides of each place where a step is likely. */
static bool is_worth_timing(uint64_t blocks, uint64_t most, const occplan_gpu_info *gpu,
                            uint64_t capacity)
{
    uint64_t tpcs = MAX(gpu->sms / gpu->arch->sms_per_tpc, 1);
    return blocks % (most / COUNTS_PER_SWEEP + 1) == 0 || blocks % capacity <= 1 ||
           (blocks <= 4 * (uint64_t)gpu->sms && blocks % tpcs <= 1);
}

static occplan_status time_counts(cli *c, occplan_workload *workload, const occplan_gpu_info *gpu,
                                  uint64_t capacity, sweep_result *swept)
{
    uint64_t cluster = MAX(occplan_dim3_count(occplan_workload_launch(workload)->cluster), 1);
    uint64_t most = 2 * capacity + MAX(capacity / 8, cluster);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(occplan_timing));
    for (uint64_t blocks = cluster; blocks <= most; blocks += cluster) {
        if (cluster == 1 && !is_worth_timing(blocks, most, gpu, capacity))
            continue;
        show_progress(swept->workload, blocks - 1, most);
        g_autoptr(occplan_trace) trace = NULL;
        TRY(occplan_workload_run(workload, (uint32_t)blocks, 0, &trace, c->error));
        occplan_timing point = {blocks, (double)occplan_trace_summarize(trace)->last_end_ns / 1e3};
        g_array_append_val(points, point);
    }
    show_progress(swept->workload, most, most);
    return occplan_timings_new((occplan_timing *)points->data, points->len, &swept->timings,
                               c->error);
}

static occplan_status judge_run(cli *c, occplan_workload *workload, uint64_t blocks,
                                sweep_result *swept)
{
    g_clear_pointer(&swept->trace, occplan_trace_free);
    g_clear_pointer(&swept->explanation, occplan_explanation_free);
    TRY(occplan_workload_run(workload, (uint32_t)blocks,
                             (uint64_t)(1e3 * swept->timings->points[0].time), &swept->trace,
                             c->error));
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    seen.trace = swept->trace;
    return occplan_explain(swept->trace->gpu, swept->trace->launch, &seen, &swept->explanation,
                           c->error);
}

static occplan_status sweep(cli *c, occplan_device *device, const occplan_launch *launch,
                            sweep_result *swept)
{
    g_autoptr(occplan_workload) workload = NULL;
    g_autoptr(occplan_plan) plan = NULL;
    const occplan_gpu_info *gpu = occplan_gpu_describe(occplan_device_gpu(device));
    TRY(occplan_workload_open(device, swept->workload, launch, &workload, c->error));
    TRY(occplan_plan_launch(occplan_device_gpu(device), occplan_workload_launch(workload), &plan,
                            c->error));
    if (!plan->residency->launchable)
        return BAD_INPUT(c->error, "it cannot launch. %s",
                         occplan_findings_at(plan->findings, 0)->message);
    swept->error = occplan_workload_error(workload);
    uint64_t capacity = plan->residency->concurrent_blocks;
    TRY(time_counts(c, workload, gpu, capacity, swept));
    if (launch->cluster.x)
        return judge_run(c, workload, capacity, swept);
    TRY(occplan_workload_run_on(workload, 0, 0, &swept->alone_ns, c->error));
    TRY(occplan_workload_run_on(workload, 0, gpu->arch->sms_per_tpc, &swept->other_tpc_ns,
                                c->error));
    if (gpu->arch->sms_per_tpc > 1)
        TRY(occplan_workload_run_on(workload, 0, 1, &swept->same_tpc_ns, c->error));
    /* With three quarters of the SMs busy, some blocks share a TPC and some do not. */
    TRY(judge_run(c, workload, MAX(gpu->sms * 3 / 4, 1), swept));
    if (occplan_findings_find(swept->explanation->findings, CODE_AS_EXPECTED))
        TRY(judge_run(c, workload, gpu->sms, swept));
    return OCCPLAN_OK;
}

static occplan_status save(cli *c, const sweep_result *swept)
{
    if (flag(c, "save-trace"))
        TRY(occplan_trace_save(swept->trace, flag(c, "save-trace"), c->error));
    if (!flag(c, "save-timings"))
        return OCCPLAN_OK;
    g_autoptr(GString) csv = g_string_new("blocks,time\n");
    for (size_t i = 0; i < swept->timings->count; i++)
        g_string_append_printf(csv, "%" PRIu64 ",%.3f\n", swept->timings->points[i].blocks,
                               swept->timings->points[i].time);
    return occplan_write_file(flag(c, "save-timings"), csv->str, csv->len, c->error);
}

static occplan_status read_request(cli *c, const char *only, occplan_launch *launch)
{
    if (only && !g_strv_contains(workload_names, only))
        return BAD_INPUT(c->error,
                         "--workload: '%.40s' is not idle, fp32, tensor, l2-read, l2-write, spill, "
                         "matmul or all",
                         only);
    if (!only)
        TRY(refuse_flags(c, (const char *[]){"save-trace", "save-timings", NULL},
                         "needs one --workload"));
    g_autoptr(occplan_gpu) from_file = NULL;
    TRY(read_launch(c, true, launch, &from_file));
    if (!launch->threads.x) {
        launch->threads.x = MATMUL_THREADS;
        launch->smem = flag(c, "smem") ? launch->smem : MATMUL_SMEM;
    }
    if (launch->barriers != 1 || launch->grid.x)
        warn("the workloads have their own barriers and grids");
    launch->grid.x = launch->cooperative = 0;
    if (launch->cluster.x)
        launch->cluster =
            (occplan_dim3){(uint32_t)MIN(occplan_dim3_count(launch->cluster), INT32_MAX), 1, 1};
    return OCCPLAN_OK;
}

typedef struct {
    GArray *results;
} answer;

static void clear(void *data)
{
    g_clear_pointer(&((answer *)data)->results, g_array_unref);
}

static occplan_status run(cli *c, result *r)
{
    const char *only = g_strcmp0(flag(c, "workload"), "all") == 0 ? NULL : flag(c, "workload");
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_device) device = NULL;
    TRY(read_request(c, only, &launch));
    TRY(open_device(c, &device));
    GArray *results = ((answer *)r->answer)->results =
        g_array_new(FALSE, TRUE, sizeof(sweep_result));
    g_array_set_clear_func(results, result_clear);
    bool suits_matmul =
        occplan_dim3_count(launch.threads) == MATMUL_THREADS && launch.smem >= MATMUL_SMEM;
    for (const char *const *name = workload_names; *name; name++) {
        if (only ? !g_str_equal(only, *name) : g_str_equal(*name, "matmul") && !suits_matmul)
            continue;
        g_array_append_vals(results, &(sweep_result){.workload = *name}, 1);
        TRY_AT(sweep(c, device, &launch, &g_array_index(results, sweep_result, results->len - 1)),
               c->error, "%s", *name);
    }
    return save(c, (sweep_result *)results->data);
}

static json_t *json(const void *data)
{
    const answer *a = data;
    return json_of_sweep((sweep_result *)a->results->data, a->results->len);
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    report_sweep(doc, (sweep_result *)a->results->data, a->results->len);
}

/* clang-format off */
static const option own_options[] = {
    {"Measuring", "workload", "NAME", "idle, fp32, tensor, l2-read, l2-write, spill, matmul or all"},
    {NULL, "save-trace", "FILE", "save each block's SM, start time and end time"},
    {NULL, "save-timings", "FILE.csv", "save the time for each block count, for explain --timings to read"},
    {0},
};

const command sweep_command = {
    .name = "sweep",
    .summary = "time test kernels with more and more blocks, to find what the blocks compete for",
    .examples =
        "  occplan sweep --threads 256 --smem 61440 --workload matmul\n",
    .options = {gpu_options, launch_options, from_option, kernel_option, own_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
