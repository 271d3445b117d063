/* Recognising an input, and handing it to its reader. */
#include "readers/formats.h"

#include "advice/findings.h"
#include "readers/binaries/binary.h"
#include "readers/logs/log.h"
#include "readers/packages/package.h"
#include "readers/stream.h"
#include "support/text.h"

/* The first that recognises an input reads it. Any text is a log, so that comes last. */
static const kernel_format *const formats[] = {
    &occplan_binary_format,
    &occplan_package_format,
    &occplan_gzip_format,
    &occplan_nsys_format,
    &occplan_profile_report_format,
    &occplan_notebook_format,
    &occplan_run_format,
    &occplan_torch_format,
    &occplan_profile_csv_format,
    &occplan_ptx_format,
    &occplan_log_format,
};

static occplan_status refuse_input(const char *problem, occplan_error *error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (size_t i = G_N_ELEMENTS(formats); i-- > 0;)
        if (formats[i]->name)
            g_string_append_printf(names, "%s, ", formats[i]->name);
    return BAD_INPUT(error, "%s; expected %sor a folder of binaries or of Triton's kernels",
                     problem, names->str);
}

occplan_status occplan_refuse_emptiness(const occplan_kernels *kernels, const char *text,
                                        occplan_error *error)
{
    const occplan_finding *reason = occplan_findings_at(kernels->findings, 0);
    if (reason)
        return BAD_INPUT(error, "%s", reason->message);
    return refuse_input(text[strspn(text, " \t\r\n")] ? "no kernel was found" : "is empty", error);
}

const kernel_format *occplan_json_recording_format(bytes head)
{
    return occplan_run_format.recognises(head)     ? &occplan_run_format
           : occplan_torch_format.recognises(head) ? &occplan_torch_format
                                                   : NULL;
}

bool occplan_starts_as_log(bytes head)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->recognises(head))
            return formats[i] == &occplan_log_format &&
                   !occplan_marked_encoding((const char *)head.data, head.length);
    return false;
}

occplan_status occplan_read_by_format(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (formats[i]->recognises(input))
            return formats[i]->reads(kernels, input, error);
    if (input.length > READER_TEXT_LIMIT)
        return occplan_refuse_long_text(error);
    return refuse_input("unknown format", error);
}

static void explain_emptiness(occplan_kernels *kernels)
{
    if (kernels->items->len || kernels->refused || kernels->only_messages)
        return;
    if (!kernels->uncompiled) {
        occplan_findings_add(kernels->findings, CODE_NO_KERNELS, OCCPLAN_CERTAIN,
                             "Its CUDA code has no kernels. A library may make them at run time, "
                             "or keep them in a format of its own, as cuFFT does.");
        return;
    }
    occplan_findings_add(kernels->findings, CODE_PTX_ONLY, OCCPLAN_CERTAIN,
                         "There is only PTX (or link-time IR), whose registers are decided when it "
                         "is compiled for a GPU.")
        ->fix = "Build with -arch=sm_NN, or inspect the output of ptxas -v -arch=sm_NN.";
}

occplan_status occplan_read_bytes(occplan_kernels *kernels, bytes input, const char *origin,
                                  occplan_error *error)
{
    TRY_AT(occplan_read_by_format(kernels, input.data ? input : (bytes){(const uint8_t *)"", 0},
                                  error),
           error, "%s", origin);
    explain_emptiness(kernels);
    return OCCPLAN_OK;
}

occplan_status occplan_read_path(occplan_kernels *kernels, const char *path, occplan_error *error)
{
    /* The formats that are more than one file. */
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        TRY(occplan_read_folder(kernels, path, error));
        explain_emptiness(kernels);
        return OCCPLAN_OK;
    }
    if (occplan_is_triton_cache(path)) {
        TRY(occplan_read_triton_kernel(kernels, path, error));
        return kernels->items->len ? OCCPLAN_OK
                                   : BAD_INPUT(error, "%s: has no Triton kernel for CUDA", path);
    }
    g_autoptr(GBytes) content = NULL;
    g_auto(open_file) file = {0};
    TRY(occplan_open_file(path, &file, error));
    if (occplan_starts_as_log((bytes){(const uint8_t *)file.head->str, file.head->len})) {
        TRY_AT(occplan_read_log_file(kernels, &file, error), error, "%s", occplan_path_name(path));
        explain_emptiness(kernels);
        return OCCPLAN_OK;
    }
    TRY(occplan_file_content(&file, &content, error));
    kernels->path = occplan_regular_path(path);
    occplan_status status =
        occplan_read_bytes(kernels, bytes_of(content), occplan_path_name(path), error);
    kernels->path = NULL;
    return status;
}

occplan_status occplan_kernels_parse(const void *data, size_t length, const char *origin,
                                     const char *arch, occplan_kernels **kernels,
                                     occplan_error *error)
{
    if ((!data && length) || !origin || !kernels)
        return BAD_INPUT(error, "the data, the origin or the output is NULL");
    g_autoptr(occplan_kernels) list = occplan_kernels_new(arch);
    TRY(occplan_read_bytes(list, (bytes){data, length}, origin, error));
    *kernels = g_steal_pointer(&list);
    return OCCPLAN_OK;
}

occplan_status occplan_kernels_load(const char *path, const char *arch, occplan_kernels **kernels,
                                    occplan_error *error)
{
    if (!path || !kernels)
        return BAD_INPUT(error, "the path or the output is NULL");
    g_autoptr(occplan_kernels) list = occplan_kernels_new(arch);
    TRY(occplan_read_path(list, path, error));
    *kernels = g_steal_pointer(&list);
    return OCCPLAN_OK;
}
