#include "cli.h"

#include "support/number.h"

gpu_choice gpu_flags(const cli *c)
{
    return (gpu_choice){flag(c, "gpu"), flag(c, "arch"), flag(c, "device"),
                        flag(c, "sms"), flag(c, "mig"),  "--"};
}

static occplan_status by_name_or_file(cli *c, const char *name, occplan_gpu **gpu)
{
    bool is_path = strchr(name, '/') || g_str_has_suffix(name, ".json") || g_str_equal(name, "-");
    occplan_status status =
        is_path ? OCCPLAN_BAD_INPUT : occplan_gpu_find(c->catalog, name, gpu, c->error);
    if (status != OCCPLAN_OK && (is_path || g_file_test(name, G_FILE_TEST_IS_REGULAR)))
        return occplan_gpu_read(c->catalog, name, gpu, c->error);
    return status;
}

static occplan_status device_index(cli *c, gpu_choice choice, uint32_t *index)
{
    uint64_t value = 0;
    if (choice.device)
        TRY_AT(occplan_parse_count(choice.device, 0, INT32_MAX, &value, c->error), c->error,
               "%sdevice", choice.prefix);
    *index = (uint32_t)value;
    return OCCPLAN_OK;
}

static occplan_status by_device(cli *c, gpu_choice choice, bool probe_groups, occplan_gpu **gpu)
{
    uint32_t index = 0;
    TRY(device_index(c, choice, &index));
    c->asked_driver = true;
    occplan_status status = occplan_device_query(c->catalog, index, gpu, c->error);
    if (status != OCCPLAN_OK)
        return choice.device || status == OCCPLAN_BAD_INPUT ? status : OCCPLAN_OK;
    /* A GPU too busy to probe still has its queried limits. */
    g_autoptr(occplan_device) device = NULL;
    if (probe_groups && occplan_device_open(c->catalog, index, &device, NULL) == OCCPLAN_OK) {
        occplan_gpu_free(*gpu);
        *gpu = occplan_gpu_copy(occplan_device_gpu(device));
    }
    return OCCPLAN_OK;
}

static occplan_status narrow(cli *c, gpu_choice choice, occplan_gpu *gpu)
{
    uint64_t sms = 0;
    if (choice.sms)
        TRY_AT(occplan_parse_count(choice.sms, 1, INT32_MAX, &sms, c->error), c->error, "%ssms",
               choice.prefix);
    if (!gpu && (choice.sms || choice.mig))
        return BAD_INPUT(c->error, "%s%s: of which GPU? Add --gpu NAME", choice.prefix,
                         choice.sms ? "sms" : "mig");
    if (choice.sms && choice.mig)
        return BAD_INPUT(c->error, "%ssms: a MIG profile has its own SM count; give only one",
                         choice.prefix);
    if (choice.mig)
        TRY_AT(occplan_gpu_use_mig(gpu, choice.mig, c->error), c->error, "%smig", choice.prefix);
    if (choice.sms)
        TRY_AT(occplan_gpu_limit_sms(gpu, (uint32_t)sms, c->error), c->error, "%ssms",
               choice.prefix);
    return OCCPLAN_OK;
}

occplan_status choose_gpu(cli *c, gpu_choice choice, const occplan_gpu *fallback, bool probe_groups,
                          occplan_gpu **gpu)
{
    const char *dashes = choice.prefix;
    if (!!choice.gpu + !!choice.arch + !!choice.device > 1)
        return BAD_INPUT(c->error, "give only one of %sgpu, %sarch and %sdevice", dashes, dashes,
                         dashes);
    g_autoptr(occplan_gpu) chosen = NULL;
    if (choice.gpu)
        TRY_AT(by_name_or_file(c, choice.gpu, &chosen), c->error, "%sgpu", dashes);
    else if (choice.arch)
        TRY_AT(occplan_gpu_for_arch(c->catalog, choice.arch, &chosen, c->error), c->error, "%sarch",
               dashes);
    else if (fallback && !choice.device)
        chosen = occplan_gpu_copy(fallback);
    else
        TRY(by_device(c, choice, probe_groups, &chosen));
    TRY(narrow(c, choice, chosen));
    *gpu = g_steal_pointer(&chosen);
    return OCCPLAN_OK;
}

occplan_status need_gpu(cli *c, const occplan_gpu *fallback, bool probe_groups, occplan_gpu **gpu)
{
    TRY(choose_gpu(c, gpu_flags(c), fallback, probe_groups, gpu));
    if (!*gpu)
        return FAIL(
            c->error, OCCPLAN_NO_GPU,
            "this machine has no GPU to ask; name one with --gpu (occplan gpus lists them)");
    return OCCPLAN_OK;
}

occplan_status open_device(cli *c, occplan_device **device)
{
    gpu_choice choice = gpu_flags(c);
    uint32_t index = 0;
    TRY(device_index(c, choice, &index));
    g_autoptr(occplan_gpu) named = NULL;
    g_autoptr(occplan_device) opened = NULL;
    choice.device = NULL;
    if (names_gpu(choice))
        TRY(choose_gpu(c, choice, NULL, false, &named));
    c->asked_driver = true;
    TRY(occplan_device_open(c->catalog, index, &opened, c->error));
    const occplan_gpu_info *live = occplan_gpu_describe(occplan_device_gpu(opened));
    if (!named)
        TRY(choose_gpu(c, choice, occplan_device_gpu(opened), false, &named));
    const occplan_gpu_info *wanted = occplan_gpu_describe(named);
    if (!g_str_equal(wanted->arch->name, live->arch->name) ||
        (wanted->sms && wanted->sms != live->sms))
        return FAIL(c->error, OCCPLAN_NO_GPU, "%s measures all of device %u, which is %s, not %s",
                    c->command->name, index, phrase_gpu(c->doc, occplan_device_gpu(opened)),
                    phrase_gpu(c->doc, named));
    *device = g_steal_pointer(&opened);
    return OCCPLAN_OK;
}

GPtrArray *common_gpus(const cli *c)
{
    static const char *const names[] = {"v100", "t4",       "titan-rtx", "a100",
                                        "a10",  "rtx-3090", "rtx-4090",  "l40s",
                                        "h100", "h200",     "b200",      "rtx-5090"};
    GPtrArray *gpus = g_ptr_array_new_with_free_func((GDestroyNotify)occplan_gpu_free);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        occplan_gpu *gpu = NULL;
        if (occplan_gpu_find(c->catalog, names[i], &gpu, NULL) == OCCPLAN_OK)
            g_ptr_array_add(gpus, gpu);
    }
    return gpus;
}
