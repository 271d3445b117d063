/* Two kernels on one SM, planned and perhaps probed. */
#include "answers/answers.h"

#include "answers/experiments/live.h"
#include "answers/launch/planning.h"

static occplan_status read_kernel_flag(question *q, const char *name, occplan_launch *launch)
{
    if (!flag(q, name))
        return BAD_INPUT(q->error,
                         "--%s: is missing; for example, --%s threads=256,regs=32,smem=16K", name,
                         name);
    g_auto(GStrv) settings = g_strsplit(flag(q, name), ",", -1);
    for (char **setting = settings; *setting; setting++) {
        char *value = strchr(*setting, '=');
        if (value)
            *value++ = '\0';
        g_strdelimit(g_strstrip(*setting), "-", '_');
        for (char **earlier = settings; **setting && value && earlier < setting; earlier++)
            if (g_str_equal(*earlier, *setting))
                warn(q, "--%s: %.40s is given twice; the later, %.40s, is used", name, *setting,
                     value);
        if (**setting)
            TRY_AT(occplan_launch_set(launch, *setting, value ? value : "true", q->error), q->error,
                   "--%s: %.40s", name, *setting);
    }
    return launch->threads.x ? OCCPLAN_OK : BAD_INPUT(q->error, "--%s: needs threads=N", name);
}

static occplan_status probe(question *q, kernel_pair *pair)
{
    g_autoptr(occplan_device) device = NULL;
    g_autoptr(occplan_trace) first = NULL;
    g_autoptr(occplan_trace) second = NULL;
    TRY(open_device(q, &device));
    TRY(occplan_device_probe_pair(device, &pair->launches[0], &pair->launches[1], &first, &second,
                                  q->error));
    if (occplan_trace_summarize(first)->disturbed || occplan_trace_summarize(second)->disturbed)
        warn(q, "other work on the GPU interrupted the probe, so it is unreliable");
    pair->measured = occplan_measured_corun(first, second);
    pair->launches[0].regs = first->launch->regs;
    pair->launches[1].regs = second->launch->regs;
    pair->gpu = KEEP(q, occplan_gpu_copy(first->gpu), occplan_gpu_free);
    return OCCPLAN_OK;
}

occplan_status ask_corun(question *q, answer *a)
{
    kernel_pair *pair = KEEP_NEW(q, kernel_pair, 1);
    *pair = (kernel_pair){.launches = {OCCPLAN_LAUNCH_INIT, OCCPLAN_LAUNCH_INIT}, .measured = -1};
    TRY(read_kernel_flag(q, "first", &pair->launches[0]));
    TRY(read_kernel_flag(q, "second", &pair->launches[1]));
    TRY(flag(q, "probe") ? probe(q, pair) : need_gpu(q, NULL, false, &pair->gpu));
    TRY(plan_pair(q, pair));
    *a = (answer){pair, .no = !pair->corun->corun || !pair->agrees};
    return OCCPLAN_OK;
}
