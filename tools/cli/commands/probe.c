#include "cli.h"

#include "trace/trace.h"

typedef struct {
    occplan_trace *trace;
    occplan_plan *plan;
} answer;

static void clear(void *data)
{
    answer *a = data;
    occplan_trace_free(a->trace);
    occplan_plan_free(a->plan);
}

static occplan_status obtain_trace(cli *c, occplan_trace **trace)
{
    if (flag(c, "trace")) {
        for (size_t i = 0; occplan_launch_key(i); i++) {
            g_autofree char *name = occplan_flag_name(occplan_launch_key(i));
            TRY(refuse_flags(
                c, (const char *[]){name, "from", "gpu", "arch", "device", "sms", "mig", NULL},
                "a trace has its own GPU and launch; to change them, use occplan explain"));
        }
        ignore_flags(c, (const char *[]){"kernel", NULL}, "a trace has one kernel");
        TRY(start_survey(c));
        return occplan_trace_load(flag(c, "trace"), trace, c->error);
    }
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    g_autoptr(occplan_gpu) from_file = NULL;
    g_autoptr(occplan_device) device = NULL;
    TRY(read_launch(c, true, &launch, &from_file));
    TRY(open_device(c, &device));
    TRY(occplan_device_probe(device, &launch, trace, c->error));
    if (launch.regs && launch.regs != (*trace)->launch->regs)
        warn("the probe kernel has %u registers; only counts from 24 to 255 that the block size "
             "allows are met exactly",
             (*trace)->launch->regs);
    return OCCPLAN_OK;
}

static occplan_status run(cli *c, result *r)
{
    answer *a = r->answer;
    TRY(obtain_trace(c, &a->trace));
    if (flag(c, "save-trace"))
        TRY(occplan_trace_save(a->trace, flag(c, "save-trace"), c->error));
    TRY(occplan_plan_probed_launch(a->trace, flag(c, "grid"), &a->plan, c->error));
    gate_launch(c, a->trace->gpu, a->plan->launch, NULL);
    const occplan_trace_summary *seen = occplan_trace_summarize(a->trace);
    r->no = !seen->agrees || seen->disturbed || a->trace->launch_error;
    return finish_gates(c, r);
}

static json_t *json(const void *data)
{
    const answer *a = data;
    return json_of_probe(a->trace, a->plan);
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    report_probe(doc, a->trace, a->plan);
}

/* clang-format off */
static const option own_options[] = {
    {"What you observed", "trace", "FILE", "report on a saved trace instead of launching; needs no GPU"},
    {"Measuring", "save-trace", "FILE", "save each block's SM, start time and end time"},
    {0},
};

const command probe_command = {
    .name = "probe",
    .summary = "launch a test kernel on the GPU, and count the blocks that run at once",
    .examples =
        "  occplan probe --threads 256 --smem 61440 --save-trace probe.json\n"
        "  occplan probe --trace trace.json\n",
    .options = {gpu_options, launch_options, from_option, kernel_option, own_options, block_gate_options, memory_gate_options, baseline_option, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
