/* A build log or a paste, in which the output of several tools may be mixed. */
#include "readers/logs/log.h"

#include "readers/binaries/binary.h"
#include "readers/profiles/profile.h"
#include "readers/timelines/tables.h"
#include "support/text.h"

static occplan_status (*const passages[])(occplan_kernels *, const char *, occplan_error *) = {
    occplan_read_compiler_text, occplan_read_cuobjdump_text,  occplan_read_profile_csv,
    occplan_read_profile_text,  occplan_read_timeline_tables,
};

/* Tools that share a log leave a few NULs; binary data has many, and soon. */
static bool is_text(bytes input)
{
    size_t length = input.length;
    if (length > READER_TEXT_LIMIT)
        return false;
    size_t nuls = 0;
    for (size_t i = 0; i < MIN(length, MAX(length / 16, 1 << 20)); i++)
        nuls += !input.data[i];
    return nuls <= length / 100 + 1 || occplan_marked_encoding((const char *)input.data, length);
}

/* Whoever gave just an error knows that the build failed. A gate, which asks for PTX, is told. */
static bool is_diagnosed_paste(const occplan_kernels *kernels)
{
    for (size_t i = 0; i < kernels->items->len; i++)
        if (!g_str_equal(kernel_at(kernels, i)->format, "error"))
            return false;
    return kernels->items->len || kernels->only_messages;
}

static occplan_status read_text(occplan_kernels *kernels, const char *text, occplan_error *error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(passages); i++)
        TRY(passages[i](kernels, text, error));
    g_autofree char *failure = occplan_first_build_error(text);
    bool is_ptx = strstr(text, ".entry") && strstr(text, ".target");
    /* Last, because what a message without figures is worth depends on what else was found. */
    occplan_status status = occplan_read_error_text(kernels, text, !failure && !is_ptx, error);
    if (failure && (kernels->ptx || !is_diagnosed_paste(kernels)))
        occplan_findings_add(kernels->findings, CODE_BUILD_FAILED, OCCPLAN_CERTAIN,
                             "The build failed. Its first error is: %s",
                             occplan_kernels_keep(kernels, failure));
    kernels->only_messages |= status == OCCPLAN_OK && !kernels->items->len &&
                              (occplan_findings_find(kernels->findings, CODE_BUILD_FAILED) ||
                               occplan_findings_find(kernels->findings, CODE_SLOW_CODE));
    if (kernels->items->len || kernels->only_messages)
        return status;
    if (is_ptx)
        return occplan_read_ptx(kernels, (bytes){(const uint8_t *)text, strlen(text)}, error);
    return status == OCCPLAN_OK ? occplan_refuse_emptiness(kernels, text, error) : status;
}

static occplan_status read_clean(occplan_kernels *kernels, clean_log log, occplan_error *error)
{
    TRY(read_text(kernels, log.text, error));
    /* There may be other lists in the lines that were dropped. */
    if (log.is_long)
        g_clear_pointer(&kernels->listed_targets, g_array_unref);
    return OCCPLAN_OK;
}

occplan_status occplan_read_log(occplan_kernels *kernels, log_source source, occplan_error *error)
{
    g_auto(clean_log) log = {0};
    TRY(occplan_clean_pieces(source, occplan_sift, &log, error));
    return read_clean(kernels, log, error);
}

static occplan_status read_piece(void *file, void *buffer, size_t size, size_t *got,
                                 occplan_error *error)
{
    return occplan_file_piece(file, buffer, size, got, error);
}

occplan_status occplan_read_log_file(occplan_kernels *kernels, open_file *file,
                                     occplan_error *error)
{
    if (file->size > READER_TEXT_LIMIT)
        return occplan_refuse_long_text(error);
    return occplan_read_log(kernels, (log_source){read_piece, file}, error);
}

static occplan_status read_log(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    g_auto(clean_log) log = {0};
    TRY(occplan_clean_log(input, occplan_sift, &log, error));
    return read_clean(kernels, log, error);
}

const kernel_format occplan_log_format = {
    "the output of ptxas -v, nvlink, cuobjdump -res-usage or "
    "Nsight Compute, a GPU trace of nsys stats or nvprof, an out-of-resource error",
    is_text, read_log};
