#include "support/file.h"

#include "support/draft.h"
#include "support/guard.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

static const uint64_t FILE_LIMIT = UINT64_C(16) << 30;

occplan_status occplan_read_stream(FILE *stream, const char *path, size_t limit, GString *content,
                                   occplan_error *error)
{
    struct stat status;
    bool too_large = fstat(fileno(stream), &status) == 0 && S_ISREG(status.st_mode) &&
                     (uint64_t)status.st_size > limit;
    char chunk[1 << 14];
    while (!too_large) {
        size_t got = fread(chunk, 1, sizeof chunk, stream);
        g_string_append_len(content, chunk, (gssize)got);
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

occplan_status occplan_map_file(const char *path, GBytes **content, occplan_error *error)
{
    TRY(occplan_guard_reading(path, error));
    struct stat status = {0};
    if (strcmp(path, "-") != 0 && stat(path, &status) != 0)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    if ((uint64_t)status.st_size > FILE_LIMIT)
        return BAD_INPUT(error, "%s: is past the limit of %" PRIu64 " GiB", path, FILE_LIMIT >> 30);
    g_autoptr(GMappedFile) mapped =
        S_ISREG(status.st_mode) && status.st_size ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (mapped) {
        *content = g_mapped_file_get_bytes(mapped);
        return OCCPLAN_OK;
    }
    char *data = NULL;
    size_t length = 0;
    TRY(occplan_read_file(path, OCCPLAN_STREAM_LIMIT, &data, &length, error));
    *content = g_bytes_new_take(data, length);
    return OCCPLAN_OK;
}
