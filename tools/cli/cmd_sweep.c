/* Time against block count, and on chosen SMs. */
#include "cli.h"

#include "report/experiments.h"
#include "workloads.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_workload, occplan_workload_close)

enum {
    COUNTS_PER_SWEEP = 150
};

static const char *const workload_names[] = {"idle",     "fp32",   "tensor", "l2-read",
                                             "l2-write", "matmul", NULL};

static void result_clear(gpointer data)
{
    sweep_result *result = data;
    occplan_timings_free(result->timings);
    occplan_trace_free(result->trace);
    occplan_explanation_free(result->explanation);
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
                                  uint64_t capacity, sweep_result *result)
{
    uint64_t cluster = MAX(occplan_dim3_count(occplan_workload_launch(workload)->cluster), 1);
    uint64_t most = 2 * capacity + MAX(capacity / 8, cluster);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(occplan_timing));
    for (uint64_t blocks = cluster; blocks <= most; blocks += cluster) {
        if (cluster == 1 && !is_worth_timing(blocks, most, gpu, capacity))
            continue;
        show_progress(result->workload, blocks - 1, most);
        g_autoptr(occplan_trace) trace = NULL;
        TRY(occplan_workload_run(workload, (uint32_t)blocks, 0, &trace, c->error));
        occplan_timing point = {blocks, (double)occplan_trace_summarize(trace)->last_end_ns / 1e3};
        g_array_append_val(points, point);
    }
    show_progress(result->workload, most, most);
    return occplan_timings_new((occplan_timing *)points->data, points->len, &result->timings,
                               c->error);
}

static occplan_status judge_run(cli *c, occplan_workload *workload, uint64_t blocks,
                                sweep_result *result)
{
    g_clear_pointer(&result->trace, occplan_trace_free);
    g_clear_pointer(&result->explanation, occplan_explanation_free);
    TRY(occplan_workload_run(workload, (uint32_t)blocks,
                             (uint64_t)(1e3 * result->timings->points[0].time), &result->trace,
                             c->error));
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    seen.trace = result->trace;
    return occplan_explain(result->trace->gpu, result->trace->launch, &seen, &result->explanation,
                           c->error);
}

static occplan_status sweep(cli *c, occplan_device *device, const occplan_launch *launch,
                            sweep_result *result)
{
    g_autoptr(occplan_workload) workload = NULL;
    g_autoptr(occplan_plan) plan = NULL;
    const occplan_gpu_info *gpu = occplan_gpu_describe(occplan_device_gpu(device));
    TRY(occplan_workload_open(device, result->workload, launch, &workload, c->error));
    TRY(occplan_plan_launch(occplan_device_gpu(device), occplan_workload_launch(workload), &plan,
                            c->error));
    if (!plan->residency->launchable)
        return BAD_INPUT(c->error, "it cannot launch. %s",
                         occplan_findings_at(plan->findings, 0)->message);
    result->error = occplan_workload_error(workload);
    uint64_t capacity = plan->residency->concurrent_blocks;
    TRY(time_counts(c, workload, gpu, capacity, result));
    if (launch->cluster.x)
        return judge_run(c, workload, capacity, result);
    TRY(occplan_workload_run_on(workload, 0, 0, &result->alone_ns, c->error));
    TRY(occplan_workload_run_on(workload, 0, gpu->arch->sms_per_tpc, &result->other_tpc_ns,
                                c->error));
    if (gpu->arch->sms_per_tpc > 1)
        TRY(occplan_workload_run_on(workload, 0, 1, &result->same_tpc_ns, c->error));
    /* With three quarters of the SMs busy, some blocks share a TPC and some do not. */
    TRY(judge_run(c, workload, MAX(gpu->sms * 3 / 4, 1), result));
    if (g_str_equal(occplan_findings_at(result->explanation->findings, 0)->code, "as_expected"))
        TRY(judge_run(c, workload, gpu->sms, result));
    return OCCPLAN_OK;
}

static occplan_status save(cli *c, const sweep_result *result)
{
    if (flag(c, "save-trace"))
        TRY(occplan_trace_save(result->trace, flag(c, "save-trace"), c->error));
    if (!flag(c, "save-timings"))
        return OCCPLAN_OK;
    g_autoptr(GString) csv = g_string_new("blocks,time\n");
    for (size_t i = 0; i < result->timings->count; i++)
        g_string_append_printf(csv, "%" PRIu64 ",%.3f\n", result->timings->points[i].blocks,
                               result->timings->points[i].time);
    return occplan_write_file(flag(c, "save-timings"), csv->str, csv->len, c->error);
}

static occplan_status read_request(cli *c, const char *only, occplan_launch *launch)
{
    if (only && !g_strv_contains(workload_names, only))
        return BAD_INPUT(
            c->error,
            "--workload: '%.40s' is not idle, fp32, tensor, l2-read, l2-write, matmul or all",
            only);
    if (!only)
        TRY(refuse_flags(c, (const char *[]){"save-trace", "save-timings", NULL},
                         "needs one --workload"));
    g_autoptr(occplan_gpu) from_file = NULL;
    TRY(read_launch(c, launch, &from_file));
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

occplan_status run_sweep(cli *c)
{
    const char *only = g_strcmp0(flag(c, "workload"), "all") == 0 ? NULL : flag(c, "workload");
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_device) device = NULL;
    TRY(read_request(c, only, &launch));
    TRY(open_device(c, &device));
    g_autoptr(GArray) results = g_array_new(FALSE, TRUE, sizeof(sweep_result));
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
    const sweep_result *all = (sweep_result *)results->data;
    if (wants_json(c))
        c->json = json_of_sweep(all, results->len);
    else
        report_sweep(c->doc, all, results->len);
    return save(c, all);
}
