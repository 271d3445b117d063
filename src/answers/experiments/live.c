#include "answers/experiments/live.h"

occplan_status open_device(question *q, occplan_device **device)
{
    gpu_choice choice = gpu_flags(q);
    uint32_t index = 0;
    TRY(occplan_device_index(choice, &index, q->error));
    g_autoptr(occplan_gpu) named = NULL;
    g_autoptr(occplan_device) opened = NULL;
    choice.device = NULL;
    if (names_gpu(choice))
        TRY(occplan_choose_gpu(&q->source, choice, NULL, false, &named, q->error));
    q->source.asked_driver = true;
    TRY(occplan_device_open(q->source.catalog, index, &opened, q->error));
    const occplan_gpu_info *live = occplan_gpu_describe(occplan_device_gpu(opened));
    if (!named)
        TRY(occplan_choose_gpu(&q->source, choice, occplan_device_gpu(opened), false, &named,
                               q->error));
    const occplan_gpu_info *wanted = occplan_gpu_describe(named);
    if (!g_str_equal(wanted->arch->name, live->arch->name) ||
        (wanted->sms && wanted->sms != live->sms))
        return FAIL(q->error, OCCPLAN_NO_GPU,
                    "%s measures all of device %u, which is %s with %u SMs, not %s%s", q->name,
                    index, live->name, live->sms, wanted->name,
                    g_str_equal(wanted->name, live->name) ? " with fewer" : "");
    *device = g_steal_pointer(&opened);
    return OCCPLAN_OK;
}

occplan_status probe_launch(question *q, const occplan_launch *launch, const occplan_trace **trace)
{
    g_autoptr(occplan_device) device = NULL;
    occplan_trace *made = NULL;
    TRY(open_device(q, &device));
    TRY(occplan_device_probe(device, launch, &made, q->error));
    *trace = KEEP(q, made, occplan_trace_free);
    return OCCPLAN_OK;
}
