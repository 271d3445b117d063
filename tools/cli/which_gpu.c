#include "cli.h"

gpu_choice gpu_flags(const cli *c)
{
    return (gpu_choice){flag(c, "gpu"), flag(c, "arch"), flag(c, "device"),
                        flag(c, "sms"), flag(c, "mig"),  "--"};
}

occplan_status need_gpu(cli *c, const occplan_gpu *fallback, bool probe_groups, occplan_gpu **gpu)
{
    return occplan_need_gpu(&c->source, gpu_flags(c), fallback, probe_groups, gpu, c->error);
}

occplan_status choose_gpus(cli *c, const occplan_gpu *fallback, bool probe_groups, GPtrArray **gpus)
{
    occplan_gpu *gpu = NULL;
    TRY(occplan_choose_gpu(&c->source, gpu_flags(c), fallback, probe_groups, &gpu, c->error));
    *gpus = gpu ? gpu_list_new() : occplan_common_gpus(c->source.catalog);
    if (gpu)
        g_ptr_array_add(*gpus, gpu);
    return OCCPLAN_OK;
}

occplan_status open_device(cli *c, occplan_device **device)
{
    gpu_choice choice = gpu_flags(c);
    uint32_t index = 0;
    TRY(occplan_device_index(choice, &index, c->error));
    g_autoptr(occplan_gpu) named = NULL;
    g_autoptr(occplan_device) opened = NULL;
    choice.device = NULL;
    if (names_gpu(choice))
        TRY(occplan_choose_gpu(&c->source, choice, NULL, false, &named, c->error));
    c->source.asked_driver = true;
    TRY(occplan_device_open(c->source.catalog, index, &opened, c->error));
    const occplan_gpu_info *live = occplan_gpu_describe(occplan_device_gpu(opened));
    if (!named)
        TRY(occplan_choose_gpu(&c->source, choice, occplan_device_gpu(opened), false, &named,
                               c->error));
    g_autoptr(document) scratch = doc_new(FORMAT_TEXT);
    const occplan_gpu_info *wanted = occplan_gpu_describe(named);
    if (!g_str_equal(wanted->arch->name, live->arch->name) ||
        (wanted->sms && wanted->sms != live->sms))
        return FAIL(c->error, OCCPLAN_NO_GPU, "%s measures all of device %u, which is %s, not %s",
                    c->command->name, index, phrase_gpu(scratch, occplan_device_gpu(opened)),
                    phrase_gpu(scratch, named));
    *device = g_steal_pointer(&opened);
    return OCCPLAN_OK;
}
