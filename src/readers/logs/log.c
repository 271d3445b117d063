/* A build log or a paste, in which the output of several tools may be mixed. */
#include "readers/logs/log.h"

#include "readers/binaries/binary.h"
#include "readers/profiles/profile.h"
#include "readers/timelines/tables.h"
#include "support/text.h"

static occplan_status (*const passages[])(occplan_kernels *, const char *, occplan_error *) = {
    occplan_read_compiler_text, occplan_read_cuobjdump_text, occplan_read_error_text,
    occplan_read_profile_csv,   occplan_read_profile_text,   occplan_read_timeline_tables,
};

/* What is said of a text that has no figures. */
static const struct {
    const char *phrase, *answer;
} hints[] = {
    {"Major/Minor version", "describes a GPU, not kernels; pass it as --gpu"},
    {"too many resources requested",
     "'too many resources' means more registers than a block of that size can have, but gives no "
     "figures; build with -Xptxas -v, and inspect that log with --threads N"},
    {"GPU activities:", "nvprof's summary has no launch sizes; run it with --print-gpu-trace"},
    {"kern_sum",
     "this summary of nsys has no launch sizes; use nsys stats --report cuda_gpu_trace"},
    {"Total Time (ns)",
     "this summary of nsys has no launch sizes; use nsys stats --report cuda_gpu_trace"},
};

/* Tools that share a log leave a few NULs; binary data has many. */
static bool is_text(bytes input)
{
    size_t length = input.length;
    if (length > READER_TEXT_LIMIT)
        return false;
    size_t nuls = 0;
    for (size_t i = 0; i < length; i++)
        nuls += !input.data[i];
    return nuls <= length / 100 + 1 || occplan_marked_encoding((const char *)input.data, length);
}

static occplan_status read_log(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    g_autofree char *text = occplan_clean_log((const char *)input.data, input.length);
    if (!text)
        return BAD_INPUT(error, "broken UTF-16");
    for (size_t i = 0; i < G_N_ELEMENTS(passages); i++)
        TRY(passages[i](kernels, text, error));
    if (kernels->items->len)
        return OCCPLAN_OK;
    if (strstr(text, ".entry") && strstr(text, ".target"))
        return occplan_read_ptx(kernels, (bytes){(const uint8_t *)text, strlen(text)}, error);
    for (size_t i = 0; i < G_N_ELEMENTS(hints); i++)
        if (strcasestr(text, hints[i].phrase))
            return BAD_INPUT(error, "%s", hints[i].answer);
    const occplan_finding *reason = occplan_findings_at(kernels->findings, 0);
    if (reason)
        return BAD_INPUT(error, "%s", reason->message);
    return occplan_refuse_input(*g_strstrip(text) ? "no kernel was found" : "is empty", error);
}

const kernel_format occplan_log_format = {
    "the output of ptxas -v, nvlink, cuobjdump -res-usage or "
    "Nsight Compute, a GPU trace of nsys stats or nvprof, an out-of-resource error",
    is_text, read_log};
