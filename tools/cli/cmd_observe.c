/* `probe`, `explain`, `corun` and `pipes`: one question each, and one report. */
#include "gates.h"

#include "report/experiments.h"

static occplan_status obtain_trace(cli *c, occplan_trace **trace)
{
    if (flag(c, "trace")) {
        for (size_t i = 0; occplan_launch_key(i); i++) {
            g_autofree char *name = g_strdelimit(g_strdup(occplan_launch_key(i)), "_", '-');
            TRY(refuse_flags(
                c, (const char *[]){name, "from", "gpu", "arch", "device", "sms", "mig", NULL},
                "a trace has its own GPU and launch; to change them, use occplan explain"));
        }
        return occplan_trace_load(flag(c, "trace"), trace, c->error);
    }
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_gpu) from_file = NULL;
    g_autoptr(occplan_device) device = NULL;
    TRY(read_launch(c, &launch, &from_file));
    TRY(open_device(c, &device));
    TRY(occplan_device_probe(device, &launch, trace, c->error));
    if (launch.regs && launch.regs != (*trace)->launch->regs)
        warn("the probe kernel has %u registers; only counts from 24 to 255 that the block size "
             "allows are met exactly",
             (*trace)->launch->regs);
    return OCCPLAN_OK;
}

occplan_status run_probe(cli *c)
{
    g_autoptr(occplan_trace) trace = NULL;
    g_autoptr(occplan_plan) plan = NULL;
    g_auto(gates) g = {0};
    TRY(obtain_trace(c, &trace));
    if (flag(c, "save-trace"))
        TRY(occplan_trace_save(trace, flag(c, "save-trace"), c->error));
    TRY(plan_probed_launch(trace, flag(c, "grid"), &plan, c->error));
    TRY(gates_read(c, trace->gpu, &g));
    gates_check(&g, NULL, trace->gpu, plan);
    const occplan_trace_summary *seen = occplan_trace_summarize(trace);
    c->answered_no = !seen->agrees || seen->disturbed || trace->launch_error;
    if (wants_json(c))
        c->json = json_of_probe(trace, plan);
    else
        report_probe(c->doc, trace, plan);
    return gates_report(c, &g);
}

static occplan_status read_counts(cli *c, occplan_observation *seen)
{
    static const char *const kinds[] = {"observed-blocks", "observed-blocks-per-sm", "timings",
                                        "trace"};
    size_t given = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        given += flag(c, kinds[i]) != NULL;
    if (given != 1)
        return BAD_INPUT(c->error, "explain needs exactly one of --observed-blocks, "
                                   "--observed-blocks-per-sm, --timings and --trace");
    uint64_t per_sm = 0;
    TRY(flag_count(c, "observed-blocks", 1, INT32_MAX, &seen->blocks));
    TRY(flag_count(c, "observed-blocks-per-sm", 1, INT32_MAX, &per_sm));
    seen->blocks_per_sm = (uint32_t)per_sm;
    if (!flag(c, "solo-trace"))
        return OCCPLAN_OK;
    g_autoptr(occplan_trace) solo = NULL;
    if (!flag(c, "trace"))
        return BAD_INPUT(c->error, "--solo-trace: is compared with --trace, which is missing");
    TRY(occplan_trace_load(flag(c, "solo-trace"), &solo, c->error));
    seen->solo_ns = occplan_trace_summarize(solo)->median_block_ns;
    return OCCPLAN_OK;
}

occplan_status run_explain(cli *c)
{
    occplan_observation seen = OCCPLAN_OBSERVATION_INIT;
    g_autoptr(occplan_trace) trace = NULL;
    g_autoptr(occplan_timings) timings = NULL;
    TRY(read_counts(c, &seen));
    if (flag(c, "trace"))
        TRY(occplan_trace_load(flag(c, "trace"), &trace, c->error));
    if (flag(c, "timings"))
        TRY(occplan_timings_load(flag(c, "timings"), &timings, c->error));
    seen.trace = trace;
    seen.timings = timings;

    occplan_launch launch = trace ? *trace->launch : (occplan_launch)OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_gpu) from_file = NULL;
    g_autoptr(occplan_gpu) gpu = NULL;
    TRY(read_launch(c, &launch, &from_file));
    if (!launch.threads.x)
        return BAD_INPUT(c->error, "--threads: explain needs the block size that was launched");
    TRY(need_gpu(c, trace ? trace->gpu : from_file, launch.cluster.x != 0, &gpu));
    g_autoptr(occplan_explanation) explanation = NULL;
    TRY(occplan_explain(gpu, &launch, &seen, &explanation, c->error));
    c->answered_no = !explanation->plan->residency->launchable;
    if (wants_json(c))
        c->json = json_of_explanation(gpu, explanation);
    else
        report_explanation(c->doc, gpu, explanation, &seen);
    return OCCPLAN_OK;
}

static occplan_status read_kernel_flag(cli *c, const char *name, occplan_launch *launch)
{
    if (!flag(c, name))
        return BAD_INPUT(c->error,
                         "--%s: is missing; for example, --%s threads=256,regs=32,smem=16K", name,
                         name);
    g_auto(GStrv) settings = g_strsplit(flag(c, name), ",", -1);
    for (char **setting = settings; *setting; setting++) {
        char *value = strchr(*setting, '=');
        if (value)
            *value++ = '\0';
        if (*g_strstrip(*setting))
            TRY_AT(occplan_launch_set(launch, *setting, value ? value : "true", c->error), c->error,
                   "--%s: %.40s", name, *setting);
    }
    return launch->threads.x ? OCCPLAN_OK : BAD_INPUT(c->error, "--%s: needs threads=N", name);
}

occplan_status run_corun(cli *c)
{
    occplan_launch launches[] = {OCCPLAN_LAUNCH_INIT, OCCPLAN_LAUNCH_INIT};
    TRY(read_kernel_flag(c, "first", &launches[0]));
    TRY(read_kernel_flag(c, "second", &launches[1]));
    g_autoptr(occplan_gpu) gpu = NULL;
    int64_t measured = -1;
    if (flag(c, "probe")) {
        g_autoptr(occplan_device) device = NULL;
        g_autoptr(occplan_trace) first = NULL;
        g_autoptr(occplan_trace) second = NULL;
        TRY(open_device(c, &device));
        TRY(occplan_device_probe_pair(device, &launches[0], &launches[1], &first, &second,
                                      c->error));
        if (occplan_trace_summarize(first)->disturbed || occplan_trace_summarize(second)->disturbed)
            warn("other work on the GPU interrupted the probe, so it is unreliable");
        measured = occplan_measured_corun(first, second);
        launches[0].regs = first->launch->regs;
        launches[1].regs = second->launch->regs;
        gpu = occplan_gpu_copy(first->gpu);
    } else {
        TRY(need_gpu(c, NULL, false, &gpu));
    }
    g_autoptr(occplan_corun) corun = NULL;
    TRY(occplan_plan_corun(gpu, &launches[0], &launches[1], &corun, c->error));
    bool agrees = measured == corun->second_blocks_per_sm;
    c->answered_no = !corun->corun || (measured >= 0 && !agrees);
    report_corun(c->doc, gpu, launches, corun, measured);
    if (wants_json(c))
        c->json = json_of_corun(gpu, corun);
    if (wants_json(c) && measured >= 0) {
        JSON_SET(c->json, "measured",
                 json_pack("{sb sI}", "corun", measured > 0, "second_blocks_per_sm",
                           (json_int_t)measured));
        JSON_SET(c->json, "agrees", json_boolean(agrees));
    }
    return OCCPLAN_OK;
}

occplan_status run_pipes(cli *c)
{
    g_autoptr(occplan_gpu) gpu = NULL;
    occplan_pipe_results results;
    bool live = !flag(c, "gpu") && !flag(c, "arch");
    if (live) {
        g_autoptr(occplan_device) device = NULL;
        TRY_AT(open_device(c, &device), c->error,
               "for the peak rates alone, add --gpu NAME; cannot measure");
        TRY(occplan_measure_pipes(device, &results, c->error));
        gpu = occplan_gpu_copy(occplan_device_gpu(device));
    } else {
        TRY(need_gpu(c, NULL, false, &gpu));
    }
    if (wants_json(c))
        c->json = json_of_pipes(gpu, live ? &results : NULL);
    else
        report_pipes(c->doc, gpu, live ? &results : NULL);
    return OCCPLAN_OK;
}
