/* What a log may hold. Each reader adds the kernels that it recognises, and passes over the rest.
 */
#ifndef OCCPLAN_READERS_LOGS_LOG_H
#define OCCPLAN_READERS_LOGS_LOG_H

#include "readers/formats.h"
#include "readers/scan.h"

/* UTF-8 with plain quotes and line feeds, without colour codes or the prefixes of logs. NULL for
 * broken UTF-16. Free it with g_free. */
char *occplan_clean_log(const char *data, size_t length);

occplan_status occplan_read_compiler_text(occplan_kernels *kernels, const char *text,
                                          occplan_error *error);
occplan_status occplan_read_cuobjdump_text(occplan_kernels *kernels, const char *text,
                                           occplan_error *error);
occplan_status occplan_read_error_text(occplan_kernels *kernels, const char *text,
                                       occplan_error *error);

#endif
