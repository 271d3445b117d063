/* Readers of text. Each adds the kernels that it recognises, and passes over the rest. */
#ifndef OCCPLAN_READERS_TEXT_H
#define OCCPLAN_READERS_TEXT_H

#include "readers/kernels.h"

enum {
    READER_TEXT_LIMIT = 256 << 20
};

/* UTF-8 with plain quotes and line feeds, without colour codes or the prefixes of logs. NULL for
 * binary data. Free it with g_free. */
char *occplan_clean_text(const char *data, size_t length);

/* Moves `*at` past a phrase, in any letter case. Lines are wrapped anywhere, so white space on
 * either side does not count. */
bool occplan_accept(const char **at, const char *phrase);

/* Decimal or hexadecimal, after any white space; stops growing at INT64_MAX. With `wrapped`, it may
 * go on in the next line. */
bool occplan_accept_number(const char **at, bool wrapped, int64_t *value);

/* "sm_90a" or "compute_90". */
bool occplan_accept_target(const char **at, uint64_t *sm, char suffix[2]);

/* The next line, without its end; NULL after the last. It is valid until the next call. */
char *occplan_next_line(const char **at, GString *line);

occplan_status occplan_read_compiler_text(occplan_kernels *kernels, const char *text,
                                          occplan_error *error);
occplan_status occplan_read_cuobjdump_text(occplan_kernels *kernels, const char *text,
                                           occplan_error *error);
occplan_status occplan_read_error_text(occplan_kernels *kernels, const char *text,
                                       occplan_error *error);
occplan_status occplan_read_profile_text(occplan_kernels *kernels, const char *text,
                                         occplan_error *error);
occplan_status occplan_read_profile_csv(occplan_kernels *kernels, const char *text,
                                        occplan_error *error);

/* deviceQuery's output, as a GPU. */
occplan_status occplan_read_device_query(const occplan_catalog *catalog, const char *text,
                                         const char *origin, occplan_gpu **gpu,
                                         occplan_error *error);

#endif
