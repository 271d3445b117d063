/* The GPU and the versions that a text names. */
#include "readers/logs/paste.h"

#include "catalog/catalog.h"
#include "readers/gpu_text.h"
#include "readers/scan.h"

enum {
    SEARCHED_BYTES = 1 << 21,
    MOST_NAMES = 50
};

#define NUMBER "(\\d\\d?)[.,] ?(\\d)(?!\\d)"

/* Two groups each: the major and the minor. What a build needs is said in much the same words. */
static const char *const capability_forms[] = {
    "with\\s+(?:CUDA|compute)\\s+capability\\s+sm_(\\d\\d?)(\\d)\\b",
    "(?:which\\s+is\\s+of|device\\s+with|compatible\\s+with|\\)\\s+with)\\s+(?:cuda\\s+)?"
    "(?:compute\\s+)?capability\\s+(?:\\(CC\\)\\s+)?" NUMBER,
    "\\bmajor['\"]? *[=:] *(\\d\\d?)[, ]+['\"]?minor['\"]? *[=:] *(\\d)\\b",
    "get_device_capability\\(\\w*\\)\\)?[\\s:=>#]*\\(" NUMBER,
    "(?<!for |requires |required |minimum |least |support |supports |supported |TF_CUDA_)"
    "\\b(?:highest_)?(?:compute|cuda|device)[ _]cap(?:ability)?"
    "(?: major/minor version number| among GPUs detected)?[\"':= (]*" NUMBER
    "(?! or |\\+| and (?:up|above|higher|later|newer)| ?[-;] ?\\d)",
};

static const char *const toolkit_forms[] = {
    "CUDA used to build PyTorch[ \\t]*: *" NUMBER,
    "(?:\\+cu|libbitsandbytes_cuda)(\\d\\d)(\\d)(?!\\d)",
    "CUDA Driver Version / Runtime Version +[\\d.]+ / " NUMBER,
    "Cuda compilation tools, release " NUMBER,
    "CUDA runtime version[ \\t:=]*" NUMBER,
};

static uint32_t first_version(const char *text, const char *const *forms, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_autoptr(GRegex) form = g_regex_new(forms[i], G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
        g_autoptr(GMatchInfo) match = NULL;
        if (!g_regex_match(form, text, 0, &match))
            continue;
        g_autofree char *major = g_match_info_fetch(match, 1);
        g_autofree char *minor = g_match_info_fetch(match, 2);
        return 10 * (uint32_t)g_ascii_strtoull(major, NULL, 10) + (uint32_t)(*minor - '0');
    }
    return 0;
}

/* People name their GPU in a sentence. If they name several kinds, none is known to be meant. */
static uint32_t sm_by_names(const char *text)
{
    static GRegex *pattern;
    static const char names[] =
        "\\b(?:(?:RTX|GTX) ?(?:PRO |A)?\\d{3,4}M?(?: ?Ti| Ada)?|Tesla [A-Z]\\d{1,3}"
        "|(?-i:[ABHPV]100|A10G|[AH]800|[HB]200|B300|GH200|GB10|GB200|L40S))(?![\\w.]\\w)\\b";
    g_autoptr(GMatchInfo) match = NULL;
    uint32_t sm = 0;
    g_regex_match(occplan_pattern(&pattern, names, G_REGEX_CASELESS), text, 0, &match);
    for (int i = 0; i < MOST_NAMES && g_match_info_matches(match); i++) {
        g_autofree char *name = g_match_info_fetch(match, 0);
        g_autoptr(occplan_gpu) gpu = NULL;
        if (occplan_gpu_find(NULL, name, &gpu, NULL) != OCCPLAN_OK ||
            (sm && sm != sm_of(occplan_gpu_describe(gpu)->arch)))
            return 0;
        sm = sm_of(occplan_gpu_describe(gpu)->arch);
        g_match_info_next(match, NULL);
    }
    return sm;
}

static uint32_t find_gpu(const char *text)
{
    uint32_t sm = first_version(text, capability_forms, G_N_ELEMENTS(capability_forms));
    g_autoptr(occplan_gpu) gpu = NULL;
    if (sm >= 10)
        return sm;
    return occplan_read_nvidia_smi(NULL, text, &gpu, NULL) == OCCPLAN_OK
               ? sm_of(occplan_gpu_describe(gpu)->arch)
               : sm_by_names(text);
}

void occplan_read_paste(paste *p, occplan_kernels *kernels, const char *text,
                        const GArray *messages)
{
    g_autofree char *start = g_strndup(text, strnlen(text, SEARCHED_BYTES));
    *p = (paste){kernels,
                 text,
                 .own_sm = find_gpu(start),
                 .driver = occplan_driver_in_text(start),
                 .toolkit = first_version(start, toolkit_forms, G_N_ELEMENTS(toolkit_forms)),
                 .lists = occplan_find_target_lists(start),
                 .messages = messages};
    uint32_t major = 0;
    uint32_t minor = 0;
    p->sm = kernels->assumed_arch && occplan_parse_arch_name(kernels->assumed_arch, &major, &minor)
                ? 10 * major + minor
                : p->own_sm;
}

void occplan_clear_paste(paste *p)
{
    g_clear_pointer(&p->lists, g_array_unref);
}
