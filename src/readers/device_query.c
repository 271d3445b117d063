/* A GPU from the output of deviceQuery, or of its home-made look-alikes. */
#include "readers/logs/log.h"

#include "support/file.h"
#include "support/json.h"
#include "support/text.h"

enum {
    GPU_FILE_LIMIT = 4 << 20
};

/* The first group that took part in the first match; NULL when there is none. */
static char *find(const char *text, const char *pattern)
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
    g_autofree char *digits = find(text, pattern);
    if (digits && g_ascii_strtoll(digits, NULL, 10) > 0)
        json_object_set_new(object, key, json_integer(g_ascii_strtoll(digits, NULL, 10)));
}

/* One newer than the tables takes what the text gives, and the rest from the nearest. */
static json_t *describe_arch(const char *text, const char *capability)
{
    json_t *arch = json_pack("{ss ss}", "compute_capability", capability, "like", "nearest");
    copy_number(text, "threads per multiprocessor: *(\\d{1,9})", arch, "max_threads_per_sm");
    copy_number(text, "registers available per block: *(\\d{1,9})", arch, "regs_per_block");
    copy_number(text, "shared memory per multiprocessor: *(\\d{1,9})", arch, "smem_per_sm");
    return arch;
}

static occplan_status read_device_query(const occplan_catalog *catalog, const char *text,
                                        const char *origin, occplan_gpu **gpu, occplan_error *error)
{
    g_autofree char *capability =
        find(text, "capability[a-z /]{0,40}[:=]?[ \\t]*(\\d{1,2}[.,]\\d)");
    g_autofree char *name = find(text, "Device \\d+: *\"([^\"\\n]{1,100})\"|^[ \\t]*(?:Device(?: "
                                       "name| \\d+)?|Name) ?: *([^\\n]{0,99}\\S)");
    if (!capability)
        return BAD_INPUT(error,
                         "%s: expected a GPU as JSON (see occplan capture), or deviceQuery's "
                         "output with its 'CUDA Capability' line",
                         origin);
    g_strdelimit(capability, ",", '.');
    g_autoptr(json_t) entry =
        json_pack("{so ss}", "name", occplan_json_string(name ? name : "unnamed GPU"),
                  "compute_capability", capability);
    copy_number(
        text,
        "\\( *(\\d{1,9}) *\\) *Multiprocessors|(?:multi_?processor|SM)[ _]?count *[:=] *(\\d{1,9})|"
        "(?:Number of SMs|multiprocessors|\\bSMs) *[:=] *(\\d{1,9})",
        entry, "sms");
    copy_number(text, "GPU (?:Max )?Clock rate: *(\\d{1,9}) MHz", entry, "clock_mhz");
    copy_number(text, "L2 Cache Size: *(\\d{1,12}) bytes", entry, "l2_bytes");
    if (!json_object_get(entry, "sms"))
        return BAD_INPUT(error, "%s: the '(N) Multiprocessors' line is missing", origin);
    g_autoptr(json_t) root = json_pack("{s[O]}", "gpus", entry);
    g_autoptr(occplan_gpu) known = NULL;
    if (occplan_gpu_for_arch(catalog, capability, &known, NULL) != OCCPLAN_OK)
        json_object_set_new(root, "architectures",
                            json_pack("[o]", describe_arch(text, capability)));
    g_autofree char *json = json_dumps(root, 0);
    return occplan_gpu_parse(catalog, json, strlen(json), origin, gpu, error);
}

occplan_status occplan_gpu_read(const occplan_catalog *catalog, const char *path, occplan_gpu **gpu,
                                occplan_error *error)
{
    g_autofree char *data = NULL;
    size_t length = 0;
    TRY(occplan_read_file(path, GPU_FILE_LIMIT, &data, &length, error));
    bool is_json = occplan_starts_as_json(data, length) || g_str_has_suffix(path, ".json");
    g_autofree char *text = is_json ? NULL : occplan_clean_log(data, length);
    return text ? read_device_query(catalog, text, path, gpu, error)
                : occplan_gpu_parse(catalog, data, length, path, gpu, error);
}
