/* Time against block count, and on chosen SMs. */
#include "answers/answers.h"

#include "answers/experiments/experiments.h"
#include "answers/experiments/live.h"
#include "answers/launch/one_launch.h"
#include "support/file.h"
#include "workloads.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(occplan_workload, occplan_workload_close)

enum {
    COUNTS_PER_SWEEP = 150
};

static const char *const workload_names[] = {"idle",     "fp32",  "tensor", "l2-read",
                                             "l2-write", "spill", "matmul", NULL};

/* An even spread, and both sides of each place where a step is likely. */
static bool is_worth_timing(uint64_t blocks, uint64_t most, const occplan_gpu_info *gpu,
                            uint64_t capacity)
{
    uint64_t tpcs = MAX(gpu->sms / gpu->arch->sms_per_tpc, 1);
    return blocks % (most / COUNTS_PER_SWEEP + 1) == 0 || blocks % capacity <= 1 ||
           (blocks <= 4 * (uint64_t)gpu->sms && blocks % tpcs <= 1);
}

static occplan_status time_counts(question *q, occplan_workload *workload,
                                  const occplan_gpu_info *gpu, const occplan_plan *plan,
                                  swept_workload *swept)
{
    uint64_t capacity = plan->residency->concurrent_blocks;
    uint64_t cluster = MAX(occplan_dim3_count(plan->launch->cluster), 1);
    uint64_t most = 2 * capacity + MAX(capacity / 8, cluster);
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(occplan_timing));
    for (uint64_t blocks = cluster; blocks <= most; blocks += cluster) {
        if (cluster == 1 && !is_worth_timing(blocks, most, gpu, capacity))
            continue;
        q->progress(swept->workload, blocks - 1, most);
        g_autoptr(occplan_trace) trace = NULL;
        TRY(occplan_workload_run(workload, (uint32_t)blocks, 0, &trace, q->error));
        occplan_timing point = {blocks, (double)occplan_trace_summarize(trace)->last_end_ns / 1e3};
        g_array_append_val(points, point);
    }
    q->progress(swept->workload, most, most);
    occplan_timings *timings = NULL;
    TRY(occplan_timings_new((occplan_timing *)points->data, points->len, &timings, q->error));
    swept->timings = KEEP(q, timings, occplan_timings_free);
    return OCCPLAN_OK;
}

static occplan_status judge_run(question *q, occplan_workload *workload, uint64_t blocks,
                                swept_workload *swept)
{
    occplan_trace *trace = NULL;
    TRY(occplan_workload_run(workload, (uint32_t)blocks,
                             (uint64_t)(1e3 * swept->timings->points[0].time), &trace, q->error));
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    seen.trace = KEEP(q, trace, occplan_trace_free);
    return explain_launch(q, trace->gpu, trace->launch, &seen, &swept->run);
}

static occplan_status sweep_one(question *q, occplan_device *device, occplan_launch launch,
                                swept_workload *swept)
{
    g_autoptr(occplan_workload) workload = NULL;
    g_autoptr(occplan_plan) plan = NULL;
    const occplan_gpu_info *gpu = occplan_gpu_describe(occplan_device_gpu(device));
    TRY(occplan_workload_open(device, swept->workload, &launch, &swept->error, &workload,
                              q->error));
    TRY(occplan_plan_launch(occplan_device_gpu(device), &launch, &plan, q->error));
    if (!plan->residency->launchable)
        return BAD_INPUT(q->error, "it cannot launch. %s",
                         occplan_findings_at(plan->findings, 0)->message);
    TRY(time_counts(q, workload, gpu, plan, swept));
    if (launch.cluster.x)
        return judge_run(q, workload, plan->residency->concurrent_blocks, swept);
    TRY(occplan_workload_run_on(workload, 0, 0, &swept->alone_ns, q->error));
    TRY(occplan_workload_run_on(workload, 0, gpu->arch->sms_per_tpc, &swept->other_tpc_ns,
                                q->error));
    if (gpu->arch->sms_per_tpc > 1)
        TRY(occplan_workload_run_on(workload, 0, 1, &swept->same_tpc_ns, q->error));
    /* With three quarters of the SMs busy, some blocks share a TPC and some do not. */
    TRY(judge_run(q, workload, MAX(gpu->sms * 3 / 4, 1), swept));
    if (occplan_findings_find(swept->run->plan->findings, CODE_AS_EXPECTED))
        TRY(judge_run(q, workload, gpu->sms, swept));
    return OCCPLAN_OK;
}

static occplan_status save(question *q, const swept_workload *swept)
{
    TRY(save_trace(q, swept->run->trace));
    if (!flag(q, "save-timings"))
        return OCCPLAN_OK;
    g_autoptr(GString) csv = g_string_new("blocks,time\n");
    for (size_t i = 0; i < swept->timings->count; i++)
        g_string_append_printf(csv, "%" PRIu64 ",%.3f\n", swept->timings->points[i].blocks,
                               swept->timings->points[i].time);
    return occplan_write_file(flag(q, "save-timings"), csv->str, csv->len, q->error);
}

static occplan_status read_request(question *q, const char *only, occplan_launch *launch)
{
    if (only && !g_strv_contains(workload_names, only))
        return BAD_INPUT(q->error,
                         "--workload: '%.40s' is not idle, fp32, tensor, l2-read, l2-write, spill, "
                         "matmul or all",
                         only);
    if (!only)
        TRY(refuse_flags(q, NAMES("save-trace", "save-timings"), "needs one --workload"));
    const occplan_gpu *from_file = NULL;
    TRY(read_launch(q, true, launch, &from_file));
    if (!launch->threads.x) {
        launch->threads.x = MATMUL_THREADS;
        launch->smem = flag(q, "smem") ? launch->smem : MATMUL_SMEM;
    }
    if (launch->barriers != 1 || launch->grid.x)
        warn(q, "the workloads have their own barriers and grids");
    launch->grid.x = launch->cooperative = 0;
    if (launch->cluster.x)
        launch->cluster =
            (occplan_dim3){(uint32_t)MIN(occplan_dim3_count(launch->cluster), INT32_MAX), 1, 1};
    return OCCPLAN_OK;
}

occplan_status ask_sweep(question *q, answer *a)
{
    const char *only = g_strcmp0(flag(q, "workload"), "all") == 0 ? NULL : flag(q, "workload");
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_device) device = NULL;
    TRY(read_request(q, only, &launch));
    TRY(open_device(q, &device));
    swept_workload *swept = KEEP_NEW(q, swept_workload, G_N_ELEMENTS(workload_names));
    sweep result = {swept, 0};
    bool suits_matmul =
        occplan_dim3_count(launch.threads) == MATMUL_THREADS && launch.smem >= MATMUL_SMEM;
    for (const char *const *name = workload_names; *name; name++) {
        if (only ? !g_str_equal(only, *name) : g_str_equal(*name, "matmul") && !suits_matmul)
            continue;
        swept[result.count].workload = *name;
        TRY_AT(sweep_one(q, device, launch, &swept[result.count++]), q->error, "%s", *name);
    }
    a->result = KEEP_COPY(q, result);
    return save(q, swept);
}
