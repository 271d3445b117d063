/* The formats that hold kernels. Each is a row of the table in formats.c. */
#ifndef OCCPLAN_READERS_FORMATS_H
#define OCCPLAN_READERS_FORMATS_H

#include "readers/bytes.h"
#include "readers/kernels.h"

enum {
    READER_TEXT_LIMIT = 256 << 20
};

/* Its errors name the place inside the input, but not the input. */
typedef struct {
    const char *name; /* as in "expected NAME"; NULL for a wrapping */
    bool (*recognises)(bytes input);
    occplan_status (*reads)(occplan_kernels *kernels, bytes input, occplan_error *error);
} kernel_format;

extern const kernel_format occplan_binary_format, occplan_profile_csv_format, occplan_ptx_format,
    occplan_log_format, occplan_gzip_format, occplan_run_format, occplan_torch_format,
    occplan_nsys_format, occplan_notebook_format, occplan_profile_report_format,
    occplan_package_format;

/* The format of a JSON recording that starts like this, or NULL. These readers unpack gzip
 * themselves, as they go. */
const kernel_format *occplan_json_recording_format(bytes head);

/* Whether an input that starts like this is a log, which logs/log.h can read as it comes. */
bool occplan_starts_as_log(bytes head);

static inline occplan_status occplan_refuse_long_text(occplan_error *error)
{
    return BAD_INPUT(error, "is past the limit of %d MiB for text, and is no CUDA binary",
                     READER_TEXT_LIMIT >> 20);
}

/* Reads an input with the first format that recognises it. */
occplan_status occplan_read_by_format(occplan_kernels *kernels, bytes input, occplan_error *error);

/* Refuses a text in which no kernel was found, with the first finding if there is one. */
occplan_status occplan_refuse_emptiness(const occplan_kernels *kernels, const char *text,
                                        occplan_error *error);

/* These fill a list from occplan_kernels_new. */
occplan_status occplan_read_path(occplan_kernels *kernels, const char *path, occplan_error *error);
occplan_status occplan_read_bytes(occplan_kernels *kernels, bytes input, const char *origin,
                                  occplan_error *error);

#endif
