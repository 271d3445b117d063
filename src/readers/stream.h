/* An input that is read as it goes, so that neither it nor its mapped pages pile up in memory. */
#ifndef OCCPLAN_READERS_STREAM_H
#define OCCPLAN_READERS_STREAM_H

#include "readers/bytes.h"
#include "support/error.h"

#include <zlib.h>

typedef struct gzFile_s input_stream;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(input_stream, gzclose)

/* `path` is the regular file that `input` maps, or NULL. Gzip is unpacked, and marked UTF-16 that
 * is not packed becomes UTF-8. */
occplan_status occplan_stream_open(const char *path, bytes input, input_stream **stream,
                                   occplan_error *error);

/* Fills the buffer, unless the input ends first. */
occplan_status occplan_stream_read(input_stream *stream, void *buffer, size_t size, size_t *got,
                                   occplan_error *error);

/* `path` if it can be opened a second time, and otherwise NULL. */
const char *occplan_regular_path(const char *path);

#endif
