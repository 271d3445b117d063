/* A GPU from the output of nvidia-smi, which gives a name and no figures. */
#include "readers/gpu_text.h"

#include "autoptr.h"
#include "catalog/catalog.h"

static const char CUT_OFF[] = "...";

/* Each form in which it names a GPU, those that never shorten a name first. */
static const char *const forms[] = {
    /* -L, and the reports of PyTorch's collect_env */
    "\\bGPU \\d{1,3}: ([^\\n]{0,99}?\\S)[ \\t]*(?:\\(UUID|$)",
    /* -q */
    "^[ \\t]*Product Name +: ([^\\n]{0,99}\\S)",
    /* The table: the index, the name, and the persistence mode or Windows' driver model. A
     * process's row may end alike, but has no column after it. */
    "\\| {1,4}\\d{1,3} {1,3}(\\S[^|\\n]{0,60}?) +(?:On|Off|N/A|WDDM|TCC|MCDM) *\\| *\\S",
    /* --query-gpu */
    "(?:^|,)[ \\t]*((?:NVIDIA|GeForce|Tesla|Quadro|TITAN|Orin) [^,\\n]{0,99}[^,\\s])[ \\t]*(?=,|$)",
};

static GPtrArray *distinct_names(const char *text, const char *form)
{
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GRegex) regex = g_regex_new(form, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match) && names->len < 2;
         g_match_info_next(match, NULL)) {
        g_autofree char *found = g_match_info_fetch(match, 1);
        g_autofree char *name = g_utf8_make_valid(found, -1);
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_steal_pointer(&name));
    }
    return names;
}

/* Whether the table would show this name as `shown`. Older drivers leave out the "NVIDIA". */
static bool is_cut_from(const char *shown, const char *name)
{
    if (!g_str_has_prefix(shown, "NVIDIA"))
        name = occplan_skip_word(name, "nvidia");
    return strlen(name) > strlen(shown) &&
           strncmp(name, shown, strlen(shown) - strlen(CUT_OFF)) == 0;
}

/* What all the GPUs whose names begin so have in common. */
static occplan_status find_cut_off(const occplan_catalog *catalog, const char *shown,
                                   occplan_gpu **gpu, occplan_error *error)
{
    const occplan_gpu_info *first = NULL;
    const occplan_gpu_info *entry = NULL;
    size_t count = 0;
    bool one_arch = true;
    bool one_size = true;
    for (size_t i = 0; (entry = occplan_catalog_gpu_at(catalog, i)); i++) {
        if (!is_cut_from(shown, entry->name))
            continue;
        first = count++ ? first : entry;
        one_arch = one_arch && g_str_equal(entry->arch->name, first->arch->name);
        one_size = one_size && entry->sms == first->sms && !entry->sm_counts;
    }
    if (!first || !one_arch)
        return BAD_INPUT(error,
                         "nvidia-smi has cut the name to '%s', which does not tell the "
                         "architecture; give the output of `nvidia-smi -L`",
                         shown);
    occplan_gpu_info common = {.name = shown,
                               .id = shown,
                               .arch = first->arch,
                               .sms = one_size ? first->sms : 0,
                               .caveat = one_size ? NULL
                                                  : "nvidia-smi has cut the name off, so the SM "
                                                    "count is unknown. `nvidia-smi -L` gives it "
                                                    "whole."};
    for (size_t i = 0; i < OCCPLAN_RATE_SLOTS; i++)
        common.rates[i] = first->rates[i];
    *gpu = occplan_gpu_of_entry(catalog, count == 1 ? first : &common);
    return OCCPLAN_OK;
}

/* A program on a divided GPU gets one instance, and by default the first. */
static occplan_status take_first_instance(const char *text, occplan_gpu *gpu, occplan_error *error)
{
    g_autofree char *profile = occplan_find_in_text(
        text, "\\A(?:(?!.*GPU [1-9]\\d*:).*\\n){0,200}? *MIG (\\d[\\w.+-]{1,24}) +Device");
    g_autofree char *sms = occplan_find_in_text(
        text, "^\\| +0 +\\d+ +\\d+ +\\d+ +\\| +\\d+MiB */ *\\d+MiB *\\| *(\\d{1,4}) ");
    if (sms)
        return occplan_gpu_limit_sms(gpu, (uint32_t)g_ascii_strtoull(sms, NULL, 10), error);
    if (profile)
        occplan_gpu_use_any_mig(gpu, profile);
    return OCCPLAN_OK;
}

occplan_status occplan_read_nvidia_smi(const occplan_catalog *catalog, const char *text,
                                       occplan_gpu **gpu, occplan_error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GPtrArray) names = distinct_names(text, forms[i]);
        if (!names->len)
            continue;
        const char *name = names->pdata[0];
        g_autoptr(occplan_gpu) found = NULL;
        TRY(g_str_has_suffix(name, CUT_OFF) ? find_cut_off(catalog, name, &found, error)
                                            : occplan_gpu_find(catalog, name, &found, error));
        TRY(take_first_instance(text, found, error));
        if (names->len > 1)
            occplan_gpu_add_caveat(found,
                                   "nvidia-smi lists other GPUs too, such as %s. This is the "
                                   "first; CUDA may number them in another order.",
                                   (const char *)names->pdata[1]);
        *gpu = g_steal_pointer(&found);
        return OCCPLAN_OK;
    }
    return BAD_INPUT(error, "expected a GPU as JSON (see occplan capture), deviceQuery's output "
                            "with its 'CUDA Capability' line, PyTorch's device properties, or "
                            "nvidia-smi's output");
}
