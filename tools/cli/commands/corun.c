#include "cli.h"

typedef struct {
    occplan_launch launches[2];
    occplan_gpu *gpu;
    occplan_corun *corun;
    int64_t measured; /* -1 without a probe */
} answer;

static void clear(void *data)
{
    answer *a = data;
    occplan_corun_free(a->corun);
    occplan_gpu_free(a->gpu);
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
        g_strdelimit(g_strstrip(*setting), "-", '_');
        for (char **earlier = settings; **setting && value && earlier < setting; earlier++)
            if (g_str_equal(*earlier, *setting))
                warn("--%s: %.40s is given twice; the later, %.40s, is used", name, *setting,
                     value);
        if (**setting)
            TRY_AT(occplan_launch_set(launch, *setting, value ? value : "true", c->error), c->error,
                   "--%s: %.40s", name, *setting);
    }
    return launch->threads.x ? OCCPLAN_OK : BAD_INPUT(c->error, "--%s: needs threads=N", name);
}

static occplan_status probe(cli *c, answer *a)
{
    g_autoptr(occplan_device) device = NULL;
    g_autoptr(occplan_trace) first = NULL;
    g_autoptr(occplan_trace) second = NULL;
    TRY(open_device(c, &device));
    TRY(occplan_device_probe_pair(device, &a->launches[0], &a->launches[1], &first, &second,
                                  c->error));
    if (occplan_trace_summarize(first)->disturbed || occplan_trace_summarize(second)->disturbed)
        warn("other work on the GPU interrupted the probe, so it is unreliable");
    a->measured = occplan_measured_corun(first, second);
    a->launches[0].regs = first->launch->regs;
    a->launches[1].regs = second->launch->regs;
    a->gpu = occplan_gpu_copy(first->gpu);
    return OCCPLAN_OK;
}

static occplan_status run(cli *c, result *r)
{
    answer *a = r->answer;
    *a = (answer){{OCCPLAN_LAUNCH_INIT, OCCPLAN_LAUNCH_INIT}, .measured = -1};
    TRY(read_kernel_flag(c, "first", &a->launches[0]));
    TRY(read_kernel_flag(c, "second", &a->launches[1]));
    TRY(flag(c, "probe") ? probe(c, a) : need_gpu(c, NULL, false, &a->gpu));
    TRY(occplan_plan_corun(a->gpu, &a->launches[0], &a->launches[1], &a->corun, c->error));
    r->no = !a->corun->corun || (a->measured >= 0 && a->measured != a->corun->second_blocks_per_sm);
    return OCCPLAN_OK;
}

static json_t *json(const void *data)
{
    const answer *a = data;
    return json_of_corun(a->gpu, a->corun, a->measured);
}

static void report(document *doc, const void *data)
{
    const answer *a = data;
    report_corun(doc, a->gpu, a->launches, a->corun, a->measured);
}

/* clang-format off */
static const option own_options[] = {
    {"The two kernels", "first", "KEY=N,...", "the kernel that is already running; the keys are the launch flags"},
    {NULL, "second", "KEY=N,...", "the kernel that is launched later, in another stream"},
    {NULL, "probe", NULL, "confirm the answer by running two such kernels on the GPU"},
    {0},
};

const command corun_command = {
    .name = "corun",
    .summary = "say whether blocks of a second kernel can run beside the first on one SM",
    .examples =
        "  occplan corun --gpu h100 --first threads=256,regs=32,smem=16K --second threads=256,regs=32,smem=32K\n",
    .options = {gpu_options, own_options, output_options},
    .answer_size = sizeof(answer),
    .run = run,
    .clear = clear,
    .report = report,
    .json = json,
};
/* clang-format on */
