/* What a log may hold. Each reader adds the kernels that it recognises, and passes over the rest.
 */
#ifndef OCCPLAN_READERS_LOGS_LOG_H
#define OCCPLAN_READERS_LOGS_LOG_H

#include "readers/formats.h"
#include "readers/logs/sieve.h"
#include "readers/scan.h"
#include "support/file.h"

/* `read` fills the buffer, unless the log ends first. */
typedef struct {
    occplan_status (*read)(void *from, void *buffer, size_t size, size_t *got,
                           occplan_error *error);
    void *from;
} log_source;

/* Reads a log in UTF-8 as it comes. */
occplan_status occplan_read_log(occplan_kernels *kernels, log_source source, occplan_error *error);
occplan_status occplan_read_log_file(occplan_kernels *kernels, open_file *file,
                                     occplan_error *error);

/* UTF-8 with plain quotes and line feeds, without colour codes or the prefixes of logs. */
typedef struct {
    char *text;
    bool is_long; /* so lines may have been dropped */
} clean_log;

static inline void clean_log_clear(clean_log *log)
{
    g_free(log->text);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(clean_log, clean_log_clear)

/* `sift` may be NULL, which keeps the readers out of a library that needs none. */
occplan_status occplan_clean_log(bytes input, sifter *sift, clean_log *log, occplan_error *error);
occplan_status occplan_clean_pieces(log_source source, sifter *sift, clean_log *log,
                                    occplan_error *error);

/* For the sieve: whatever these readers take has one of their phrases in or near its line. */
extern const char *const occplan_compiler_cues[], *const occplan_failure_cues[];

/* The line of the first error of a build, or NULL. Free it with g_free. */
char *occplan_first_build_error(const char *text);

occplan_status occplan_read_compiler_text(occplan_kernels *kernels, const char *text,
                                          occplan_error *error);
occplan_status occplan_read_cuobjdump_text(occplan_kernels *kernels, const char *text,
                                           occplan_error *error);
/* `lists_too`: a text with nothing else is searched for lists of targets. */
occplan_status occplan_read_error_text(occplan_kernels *kernels, const char *text, bool lists_too,
                                       occplan_error *error);

#endif
