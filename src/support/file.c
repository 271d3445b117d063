#include "support/file.h"

#include "support/draft.h"
#include "support/guard.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum {
    HEAD_BYTES = 1 << 16
};

static const uint64_t FILE_LIMIT = UINT64_C(16) << 30;

/* GLib would end the process if it could not grow the text itself. */
occplan_status occplan_append(GString *text, const char *data, size_t length, occplan_error *error)
{
    if (text->len + length >= text->allocated_len) {
        size_t size = text->len + length + text->len / 2 + 1;
        char *grown = g_try_realloc(text->str, size);
        if (!grown)
            return FAIL(error, OCCPLAN_IO_ERROR, "out of memory after %zu MiB", text->len >> 20);
        text->str = grown;
        text->allocated_len = size;
    }
    g_string_append_len(text, data, (gssize)length);
    return OCCPLAN_OK;
}

occplan_status occplan_read_stream(FILE *stream, const char *path, size_t limit, GString *content,
                                   occplan_error *error)
{
    struct stat status;
    bool too_large = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) &&
                     (uint64_t)status.st_size > limit;
    char chunk[1 << 14];
    while (!too_large) {
        size_t got = fread(chunk, 1, sizeof chunk, stream);
        TRY_AT(occplan_append(content, chunk, got, error), error, "%s", path);
        too_large = content->len > limit;
        if (got < sizeof chunk)
            break;
    }
    if (too_large)
        return BAD_INPUT(error, "%s: larger than the limit of %zu MiB", path, limit >> 20);
    if (ferror(stream))
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    return OCCPLAN_OK;
}

occplan_status occplan_read_file(const char *path, size_t limit, char **data, size_t *length,
                                 occplan_error *error)
{
    if (!path)
        return BAD_INPUT(error, "the path is NULL");
    TRY(occplan_guard_reading(path, error));
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!stream)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    g_autoptr(GString) content = g_string_new(NULL);
    occplan_status status = occplan_read_stream(stream, path, limit, content, error);
    if (stream != stdin)
        fclose(stream);
    TRY(status);
    *length = content->len;
    *data = g_string_free(g_steal_pointer(&content), FALSE);
    return OCCPLAN_OK;
}

occplan_status occplan_write_file(const char *path, const char *data, size_t length,
                                  occplan_error *error)
{
    if (!path)
        return BAD_INPUT(error, "the path is NULL");
    g_auto(occplan_draft) draft = {0};
    TRY(occplan_draft_open(&draft, path, error));
    if (length)
        fwrite(data, 1, length, draft.stream);
    return occplan_draft_finish(&draft, error);
}

occplan_status occplan_open_file(const char *path, open_file *file, occplan_error *error)
{
    TRY(occplan_guard_reading(path, error));
    struct stat status = {0};
    *file = (open_file){path, .stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb")};
    if (!file->stream || (file->stream != stdin && fstat(fileno(file->stream), &status) != 0))
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    file->size = S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    if (file->size > FILE_LIMIT)
        return BAD_INPUT(error, "%s: is past the limit of %" PRIu64 " GiB", path, FILE_LIMIT >> 30);
    file->head = g_string_sized_new(HEAD_BYTES);
    g_string_set_size(file->head, fread(file->head->str, 1, HEAD_BYTES, file->stream));
    if (ferror(file->stream))
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    return OCCPLAN_OK;
}

void occplan_close_file(open_file *file)
{
    if (file->stream && file->stream != stdin)
        fclose(file->stream);
    if (file->head)
        g_string_free(file->head, TRUE);
}

occplan_status occplan_file_piece(open_file *file, char *buffer, size_t size, size_t *got,
                                  occplan_error *error)
{
    size_t early = MIN(size, file->head->len);
    memcpy(buffer, file->head->str, early);
    g_string_erase(file->head, 0, (gssize)early);
    *got = early + fread(buffer + early, 1, size - early, file->stream);
    return ferror(file->stream) ? FAIL(error, OCCPLAN_IO_ERROR, "%s", g_strerror(errno))
                                : OCCPLAN_OK;
}

occplan_status occplan_file_content(open_file *file, GBytes **content, occplan_error *error)
{
    g_autoptr(GMappedFile) mapped =
        file->size ? g_mapped_file_new_from_fd(fileno(file->stream), FALSE, NULL) : NULL;
    if (mapped) {
        *content = g_mapped_file_get_bytes(mapped);
        return OCCPLAN_OK;
    }
    TRY(occplan_read_stream(file->stream, file->path, OCCPLAN_STREAM_LIMIT, file->head, error));
    *content = g_string_free_to_bytes(g_steal_pointer(&file->head));
    return OCCPLAN_OK;
}

occplan_status occplan_map_file(const char *path, GBytes **content, occplan_error *error)
{
    g_auto(open_file) file = {0};
    TRY(occplan_open_file(path, &file, error));
    return occplan_file_content(&file, content, error);
}
