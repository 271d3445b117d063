#include "answers/gpus.h"

#include "catalog/common_gpus.h"
#include "support/number.h"

bool occplan_is_plain_target(const char *arch)
{
    /* Its only letters are those of "sm", "compute" and the suffix. */
    return arch && strpbrk(arch, "mMfF") && !strpbrk(arch, "aA");
}

bool occplan_is_gpu_text(const char *name)
{
    return strchr(name, '\n') || strstr(name, "major=") || strstr(name, "(UUID:");
}

bool occplan_is_gpu_path(const char *name)
{
    return strchr(name, '/') || g_str_equal(name, "-") || g_str_has_suffix(name, ".json") ||
           g_str_has_suffix(name, ".txt") || g_str_has_suffix(name, ".log");
}

occplan_status occplan_device_index(gpu_choice choice, uint32_t *index, occplan_error *error)
{
    uint64_t value = 0;
    if (choice.device)
        TRY_AT(occplan_parse_count(choice.device, 0, INT32_MAX, &value, error), error, "%sdevice",
               choice.prefix);
    *index = (uint32_t)value;
    return OCCPLAN_OK;
}

static occplan_status by_device(gpu_source *source, gpu_choice choice, bool probe_groups,
                                occplan_gpu **gpu, occplan_error *error)
{
    uint32_t index = 0;
    TRY(occplan_device_index(choice, &index, error));
    if (!source->ask_device)
        return OCCPLAN_OK;
    source->asked_driver = true;
    occplan_status status = source->ask_device(source->catalog, index, probe_groups, gpu, error);
    return choice.device || status == OCCPLAN_BAD_INPUT ? status : OCCPLAN_OK;
}

static occplan_status narrow(gpu_choice choice, occplan_gpu *gpu, occplan_error *error)
{
    uint64_t sms = 0;
    if (choice.sms)
        TRY_AT(occplan_parse_count(choice.sms, 1, INT32_MAX, &sms, error), error, "%ssms",
               choice.prefix);
    if (!gpu && (choice.sms || choice.mig))
        return BAD_INPUT(error, "%s%s: needs a GPU to apply to; add --gpu NAME", choice.prefix,
                         choice.sms ? "sms" : "mig");
    if (choice.sms && choice.mig)
        return BAD_INPUT(error, "%ssms: a MIG profile has its own SM count; give only one",
                         choice.prefix);
    if (choice.mig)
        TRY_AT(occplan_gpu_use_mig(gpu, choice.mig, error), error, "%smig", choice.prefix);
    if (choice.sms)
        TRY_AT(occplan_gpu_limit_sms(gpu, (uint32_t)sms, error), error, "%ssms", choice.prefix);
    return OCCPLAN_OK;
}

occplan_status occplan_choose_gpu_by(gpu_finder find, gpu_source *source, gpu_choice choice,
                                     const occplan_gpu *fallback, bool probe_groups,
                                     occplan_gpu **gpu, occplan_error *error)
{
    const char *dashes = choice.prefix;
    if (!!choice.gpu + !!choice.arch + !!choice.device > 1)
        return BAD_INPUT(error, "give only one of %sgpu, %sarch and %sdevice", dashes, dashes,
                         dashes);
    g_autoptr(occplan_gpu) chosen = NULL;
    if (choice.gpu)
        TRY_AT(find(source->catalog, choice.gpu, &chosen, error), error, "%sgpu", dashes);
    else if (choice.arch)
        TRY_AT(occplan_gpu_for_arch(source->catalog, choice.arch, &chosen, error), error, "%sarch",
               dashes);
    else if (fallback && !choice.device)
        chosen = occplan_gpu_copy(fallback);
    else
        TRY(by_device(source, choice, probe_groups, &chosen, error));
    TRY(narrow(choice, chosen, error));
    *gpu = g_steal_pointer(&chosen);
    return OCCPLAN_OK;
}

GPtrArray *occplan_common_gpus(const occplan_catalog *catalog)
{
    GPtrArray *gpus = gpu_list_new();
    for (size_t i = 0; common_gpu_ids[i]; i++) {
        occplan_gpu *gpu = NULL;
        if (occplan_gpu_find(catalog, common_gpu_ids[i], &gpu, NULL) == OCCPLAN_OK)
            g_ptr_array_add(gpus, gpu);
    }
    return gpus;
}
