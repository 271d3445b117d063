/* Whole files, in and out. */
#ifndef OCCPLAN_SUPPORT_FILE_H
#define OCCPLAN_SUPPORT_FILE_H

#include "support/error.h"

#include <stdint.h>
#include <stdio.h>

enum {
    OCCPLAN_STREAM_LIMIT = 1 << 30
};

/* A whole file ("-" is standard input), terminated; refused unread when over `limit` bytes.
 * Free `*data` with g_free. */
occplan_status occplan_read_file(const char *path, size_t limit, char **data, size_t *length,
                                 occplan_error *error);

/* Replaces a file whole or not at all. See draft.h. */
occplan_status occplan_write_file(const char *path, const char *data, size_t length,
                                  occplan_error *error);

/* Appends the rest of an open stream. */
occplan_status occplan_read_stream(FILE *stream, const char *path, size_t limit, GString *content,
                                   occplan_error *error);

/* A file without reading it into the heap, where it is one that can be mapped. */
occplan_status occplan_map_file(const char *path, GBytes **content, occplan_error *error);

/* A file whose start has been read, so that one can choose how to read the rest. */
typedef struct {
    const char *path;
    FILE *stream;
    uint64_t size; /* 0 unless it is a regular file */
    GString *head;
} open_file;

/* Close it after an error too. */
occplan_status occplan_open_file(const char *path, open_file *file, occplan_error *error);
void occplan_close_file(open_file *file);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(open_file, occplan_close_file)

/* Either all of it, as occplan_map_file gives it, or piece by piece from its start. */
occplan_status occplan_file_content(open_file *file, GBytes **content, occplan_error *error);
occplan_status occplan_file_piece(open_file *file, char *buffer, size_t size, size_t *got,
                                  occplan_error *error);

/* For a text that grows with the input: fails when memory runs out. */
occplan_status occplan_append(GString *text, const char *data, size_t length, occplan_error *error);

/* A path as messages name it. */
static inline const char *occplan_path_name(const char *path)
{
    return g_str_equal(path, "-") ? "standard input" : path;
}

#endif
