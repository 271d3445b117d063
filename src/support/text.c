#include "support/text.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static occplan_status read_stream(FILE *stream, const char *path, size_t limit, GString *content,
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
    FILE *stream = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (!stream)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s: %s", path, g_strerror(errno));
    g_autoptr(GString) content = g_string_new(NULL);
    occplan_status status = read_stream(stream, path, limit, content, error);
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
    struct stat status;
    bool exists = lstat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode)) {
        FILE *stream = fopen(path, "wb");
        bool written = stream && fwrite(data, 1, length, stream) == length;
        if (!stream || fclose(stream) != 0 || !written)
            return FAIL(error, OCCPLAN_IO_ERROR, "cannot write %s: %s", path, g_strerror(errno));
        return OCCPLAN_OK;
    }
    g_autoptr(GError) failure = NULL;
    int mode = exists ? (int)(status.st_mode & 0777) : 0666;
    if (!g_file_set_contents_full(path, data, (gssize)length, G_FILE_SET_CONTENTS_CONSISTENT, mode,
                                  &failure)) {
        /* GLib's message names its temporary file; only the cause, at the end, is of use. */
        const char *cause = g_strrstr(failure->message, ": ");
        return FAIL(error, OCCPLAN_IO_ERROR, "cannot write %s: %s", path,
                    cause ? cause + 2 : failure->message);
    }
    return OCCPLAN_OK;
}

const char *occplan_utf16_encoding(const char *data, size_t length)
{
    if (length < 4)
        return NULL;
    if (memcmp(data, "\xff\xfe", 2) == 0 || (data[0] && !data[1] && data[2] && !data[3]))
        return "UTF-16LE";
    if (memcmp(data, "\xfe\xff", 2) == 0 || (!data[0] && data[1] && !data[2] && data[3]))
        return "UTF-16BE";
    return NULL;
}

char *occplan_decode_text(const char *data, size_t length)
{
    const char *encoding = occplan_utf16_encoding(data, length);
    if (!encoding && length > 0 && memchr(data, '\0', length))
        return NULL;
    char *text = NULL;
    if (encoding) {
        gsize written = 0;
        text = g_convert(data, (gssize)length, "UTF-8", encoding, NULL, &written, NULL);
        if (!text || strlen(text) != written) {
            g_free(text);
            return NULL;
        }
    } else if (length == 0) {
        return g_strdup("");
    } else {
        if (!g_utf8_validate_len(data, length, NULL))
            text = g_convert(data, (gssize)length, "UTF-8", "WINDOWS-1252", NULL, NULL, NULL);
        if (!text)
            text = g_utf8_make_valid(data, (gssize)length);
    }
    if (g_str_has_prefix(text, "\xef\xbb\xbf"))
        memmove(text, text + 3, strlen(text + 3) + 1);
    return text;
}

char *occplan_fold_name(const char *name)
{
    char *folded = g_malloc(strlen(name) + 1);
    char *end = folded;
    for (; *name; name++)
        if (g_ascii_isalnum(*name))
            *end++ = g_ascii_tolower(*name);
    *end = '\0';
    return folded;
}

enum {
    LONGEST_COMPARED = 64,
    MOST_SUGGESTIONS = 5
};

/* Edits from a to b, where swapping two neighbours is one. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = MIN(strlen(a), LONGEST_COMPARED);
    size_t columns = MIN(strlen(b), LONGEST_COMPARED);
    uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1] = {{0}};
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0) {
                best = MIN(cost[i - 1][j], cost[i][j - 1]) + 1U;
                best = MIN(best, cost[i - 1][j - 1] + (size_t)(a[i - 1] != b[j - 1]));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    return cost[rows][columns];
}

static size_t name_distance(const char *folded, const char *candidate)
{
    g_autofree char *other = occplan_fold_name(candidate);
    size_t distance = edit_distance(folded, other);
    bool contains = (strlen(folded) >= 3 && strstr(other, folded)) ||
                    (strlen(other) >= 3 && strstr(folded, other));
    return contains ? MIN(distance, 1) : distance;
}

char *occplan_near_names(const char *name, const char *const *candidates)
{
    g_autofree char *folded = occplan_fold_name(name);
    size_t tolerance = MIN(1 + strlen(folded) / 4, 3);
    const char *near[MOST_SUGGESTIONS];
    size_t count = 0;
    for (size_t distance = 0; distance <= tolerance && count == 0; distance++)
        for (size_t i = 0; candidates[i] && count < MOST_SUGGESTIONS; i++)
            if (name_distance(folded, candidates[i]) == distance)
                near[count++] = candidates[i];
    if (count == 0)
        return NULL;
    GString *list = g_string_new(near[0]);
    for (size_t i = 1; i < count; i++)
        g_string_append_printf(list, "%s%s", i + 1 == count ? " or " : ", ", near[i]);
    return g_string_free(list, FALSE);
}

char *occplan_suggestion(const char *name, const char *const *candidates)
{
    g_autofree char *near = occplan_near_names(name, candidates);
    return near ? g_strdup_printf("; did you mean %s?", near) : g_strdup("");
}
