/* A GPU from the output of deviceQuery and its look-alikes, or from PyTorch's device properties. */
#include "readers/gpu_text.h"

#include "catalog/catalog.h"
#include "readers/drivers.h"
#include "readers/logs/log.h"
#include "support/file.h"
#include "support/text.h"

/* Between thousands, in one locale or another. The text is matched as bytes: these are a no-break
 * space, a thin and a narrow one, a curly apostrophe, and what a Latin-1 space has turned into. */
#define SEPARATOR "(?:[,.' ]|\xc2\xa0|\xe2\x80[\x89\xaf\x99]|\xef\xbf\xbd)"

/* 25165824 or 25,165,824; India writes 2,51,65,824, and Taiwan 2516,5824. */
#define FIGURE                                                                                     \
    "(\\d{1,3}(?:" SEPARATOR "\\d{2,3}){0,3}" SEPARATOR "\\d{3}|\\d{1,4}(?:,\\d{4}){1,2}|"         \
    "\\d{1,12})(?!\\d)"

char *occplan_find_in_text(const char *text, const char *pattern)
{
    g_autoptr(GRegex) regex =
        g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    g_regex_match(regex, text, 0, &match);
    for (int group = 1; group < g_match_info_get_match_count(match); group++) {
        g_autofree char *found = g_match_info_fetch(match, group);
        if (*found)
            return g_steal_pointer(&found);
    }
    return NULL;
}

static void copy_number(const char *text, const char *pattern, json_t *object, const char *key)
{
    g_autofree char *figure = occplan_find_in_text(text, pattern);
    json_int_t number = 0;
    for (const char *c = figure; c && *c; c++)
        number = g_ascii_isdigit(*c) ? 10 * number + (*c - '0') : number;
    if (number)
        json_object_set_new(object, key, json_integer(number));
}

/* One newer than the tables takes what the text gives, and the rest from the nearest. */
static json_t *describe_arch(const char *text, const char *capability)
{
    json_t *arch = json_pack("{ss ss}", "compute_capability", capability, "like", "nearest");
    copy_number(text, "threads per multiprocessor: *" FIGURE, arch, "max_threads_per_sm");
    copy_number(text, "registers available per block: *" FIGURE, arch, "regs_per_block");
    copy_number(text, "shared memory per multiprocessor: *" FIGURE, arch, "smem_per_sm");
    return arch;
}

static char *find_capability(const char *text)
{
    g_autofree char *major = occplan_find_in_text(text, "\\bmajor['\"]? *[=:] *(\\d{1,2})\\b");
    g_autofree char *minor = occplan_find_in_text(text, "\\bminor['\"]? *[=:] *(\\d)\\b");
    return major && minor
               ? g_strconcat(major, ".", minor, NULL)
               : occplan_find_in_text(text, "capability[a-z /]{0,40}[:=]?[ \\t]*(\\d{1,2}[.,]\\d)");
}

static occplan_status read_description(const occplan_catalog *catalog, const char *text,
                                       occplan_gpu **gpu, occplan_error *error)
{
    g_autofree char *capability = find_capability(text);
    if (!capability)
        return occplan_read_nvidia_smi(catalog, text, gpu, error);
    /* PyTorch for ROCm prints a major and a minor too. */
    if (strstr(text, "gcnArchName='gfx"))
        return BAD_INPUT(error, "it describes an AMD GPU, and only NVIDIA's are known");
    g_autofree char *name =
        occplan_find_in_text(text, "\\bname=['\"]([^'\"\\n]{1,100})['\"]|"
                                   "Device \\d+: *\"([^\"\\n]{1,100})\"|^[ \\t]*(?:Device(?: "
                                   "name| \\d+)?|Name) ?: *([^\\n]{0,99}\\S)");
    g_strdelimit(capability, ",", '.');
    g_autoptr(json_t) entry =
        json_pack("{so ss}", "name", occplan_json_string(name ? name : "unnamed GPU"),
                  "compute_capability", capability);
    copy_number(text,
                "\\( *(\\d{1,9}) *\\) *Multiprocessors|(?:multi_?processor|SM)[ _]?count['\"]? "
                "*[:=] *(\\d{1,9})|"
                "(?:Number of SMs|multiprocessors|\\bSMs) *[:=] *(\\d{1,9})",
                entry, "sms");
    copy_number(text, "GPU (?:Max )?Clock rate: *" FIGURE " MHz", entry, "clock_mhz");
    copy_number(text, "L2 Cache Size: *" FIGURE " bytes", entry, "l2_bytes");
    if (!json_object_get(entry, "sms") && strstr(text, "NVIDIA-SMI"))
        return occplan_read_nvidia_smi(catalog, text, gpu, error);
    if (!json_object_get(entry, "sms"))
        return BAD_INPUT(
            error,
            "the SM count is missing: the '(N) Multiprocessors' line, or multi_processor_count");
    g_autoptr(json_t) root = json_pack("{s[O]}", "gpus", entry);
    g_autoptr(occplan_gpu) known = NULL;
    if (occplan_gpu_for_arch(catalog, capability, &known, NULL) != OCCPLAN_OK)
        json_object_set_new(root, "architectures",
                            json_pack("[o]", describe_arch(text, capability)));
    return occplan_gpu_from_json(catalog, root, gpu, error);
}

occplan_status occplan_gpu_read_text(const occplan_catalog *catalog, const char *data,
                                     size_t length, const char *origin, occplan_gpu **gpu,
                                     occplan_error *error)
{
    bool is_json = occplan_starts_as_json(data, length) || g_str_has_suffix(origin, ".json");
    g_auto(clean_log) log = {0};
    if (is_json || occplan_clean_log((bytes){(const uint8_t *)data, length}, NULL, &log, NULL))
        return occplan_gpu_parse(catalog, data, length, origin, gpu, error);
    TRY_AT(read_description(catalog, log.text, gpu, error), error, "%s", origin);
    occplan_gpu_set_driver(*gpu, occplan_driver_in_text(log.text));
    return OCCPLAN_OK;
}

occplan_status occplan_gpu_read(const occplan_catalog *catalog, const char *path, occplan_gpu **gpu,
                                occplan_error *error)
{
    g_autofree char *data = NULL;
    size_t length = 0;
    TRY(occplan_read_file(path, OCCPLAN_CATALOG_FILE_LIMIT, &data, &length, error));
    return occplan_gpu_read_text(catalog, data, length, path, gpu, error);
}
