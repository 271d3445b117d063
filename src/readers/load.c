/* Recognising an input, and handing it to its reader. */
#include "readers/binary.h"
#include "readers/text.h"

#include "support/findings.h"
#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

static const uint64_t FILE_LIMIT = UINT64_C(16) << 30;
enum {
    STREAM_LIMIT = 1 << 30
};

static const char *const EXPECTED =
    "expected the output of ptxas -v, nvlink, cuobjdump -res-usage or Nsight Compute, an "
    "out-of-resource error, "
    "a cubin, fatbin, ELF object, archive, library or executable, or a Triton cache folder";

static occplan_status read_text(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    if (input.length > READER_TEXT_LIMIT)
        return BAD_INPUT(error, "is past the limit of %d MiB for text, and is no CUDA binary",
                         READER_TEXT_LIMIT >> 20);
    g_autofree char *text = occplan_clean_text((const char *)input.data, input.length);
    if (!text)
        return BAD_INPUT(error, "unknown format; %s", EXPECTED);
    TRY(occplan_read_compiler_text(kernels, text, error));
    TRY(occplan_read_cuobjdump_text(kernels, text, error));
    TRY(occplan_read_error_text(kernels, text, error));
    TRY(occplan_read_profile_csv(kernels, text, error));
    TRY(occplan_read_profile_text(kernels, text, error));
    if (kernels->items->len)
        return OCCPLAN_OK;
    if (strstr(text, ".entry") && strstr(text, ".target")) {
        kernels->uncompiled++;
        return OCCPLAN_OK;
    }
    if (strstr(text, "Major/Minor version"))
        return BAD_INPUT(error, "describes a GPU, not kernels; pass it as --gpu");
    if (strcasestr(text, "too many resources requested"))
        return BAD_INPUT(error, "'too many resources' means more registers than a block of that "
                                "size can have, but gives no figures; "
                                "build with -Xptxas -v, and inspect that log with --threads N");
    const occplan_finding *reason = occplan_findings_at(kernels->findings, 0);
    if (reason)
        return BAD_INPUT(error, "%s", reason->message);
    return BAD_INPUT(error, "%s; %s", *g_strstrip(text) ? "no kernel was found" : "is empty",
                     EXPECTED);
}

static occplan_status read_bytes(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    if (!occplan_is_binary(input))
        return read_text(kernels, input, error);
    TRY(occplan_read_binary(kernels, input, error));
    if (!kernels->items->len && !kernels->uncompiled && !kernels->cubins)
        return BAD_INPUT(error, "has no CUDA code");
    return OCCPLAN_OK;
}

static void finish(occplan_kernels *kernels)
{
    if (kernels->items->len)
        return;
    if (!kernels->uncompiled) {
        occplan_findings_add(kernels->findings, "no_kernels", OCCPLAN_CERTAIN,
                             "Its CUDA code has no kernels. A library may make them at run time, "
                             "or keep them in a format of its own, as cuFFT does.");
        return;
    }
    occplan_findings_add(kernels->findings, "ptx_only", OCCPLAN_CERTAIN,
                         "There is only PTX (or link-time IR), whose registers are decided when it "
                         "is compiled for a GPU.")
        ->fix = "Build with -arch=sm_NN, or inspect the output of ptxas -v -arch=sm_NN.";
}

occplan_status occplan_kernels_parse(const void *data, size_t length, const char *origin,
                                     const char *arch, occplan_kernels **kernels,
                                     occplan_error *error)
{
    if ((!data && length) || !origin || !kernels)
        return BAD_INPUT(error, "the data, the origin or the output is NULL");
    g_autoptr(occplan_kernels) list = occplan_kernels_new(arch);
    TRY_AT(read_bytes(list, (bytes){data ? data : "", length}, error), error, "%s", origin);
    finish(list);
    *kernels = g_steal_pointer(&list);
    return OCCPLAN_OK;
}

occplan_status occplan_map_file(const char *path, GBytes **content, occplan_error *error)
{
    struct stat status = {0};
    if (strcmp(path, "-") != 0 && stat(path, &status) != 0)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    if ((uint64_t)status.st_size > FILE_LIMIT)
        return BAD_INPUT(error, "%s: is past the limit of %" PRIu64 " GiB", path, FILE_LIMIT >> 30);
    FILE *stream = S_ISREG(status.st_mode) && status.st_size ? fopen(path, "rb") : NULL;
    g_autoptr(GMappedFile) mapped =
        stream ? g_mapped_file_new_from_fd(fileno(stream), FALSE, NULL) : NULL;
    if (stream)
        fclose(stream);
    if (mapped) {
        *content = g_mapped_file_get_bytes(mapped);
        return OCCPLAN_OK;
    }
    char *data = NULL;
    size_t length = 0;
    TRY(occplan_read_file(path, STREAM_LIMIT, &data, &length, error));
    *content = g_bytes_new_take(data, length);
    return OCCPLAN_OK;
}

occplan_status occplan_kernels_load(const char *path, const char *arch, occplan_kernels **kernels,
                                    occplan_error *error)
{
    if (!path || !kernels)
        return BAD_INPUT(error, "the path or the output is NULL");
    if (occplan_is_triton_cache(path)) {
        g_autoptr(occplan_kernels) list = occplan_kernels_new(arch);
        TRY(occplan_read_triton_cache(list, path, error));
        *kernels = g_steal_pointer(&list);
        return OCCPLAN_OK;
    }
    g_autoptr(GBytes) content = NULL;
    TRY(occplan_map_file(path, &content, error));
    bytes input = bytes_of(content);
    return occplan_kernels_parse(input.data, input.length,
                                 strcmp(path, "-") == 0 ? "standard input" : path, arch, kernels,
                                 error);
}
