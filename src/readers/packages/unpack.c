#include "readers/packages/unpack.h"

#include <errno.h>
#include <stdio.h>

enum {
    BLOCK = 1 << 16,
    ZIP_END = 22,
    LONGEST_ZIP_END = ZIP_END + UINT16_MAX, /* with a comment */
    GZIP_ONLY = 16 + MAX_WBITS
};

bool occplan_is_compressed(bytes head)
{
    bool bzip2 = starts_with(head, "BZh") && number_at(head, 4, 6) == UINT64_C(0x595326594131);
    return bzip2 || starts_with(head, GZIP_MAGIC) || starts_with(head, "\x28\xb5\x2f\xfd") ||
           starts_with(head, "\3757zXZ");
}

static occplan_status read_file(void *file, void *buffer, size_t size, size_t *got,
                                occplan_error *error)
{
    *got = fread(buffer, 1, size, file);
    return ferror(file) ? FAIL(error, OCCPLAN_IO_ERROR, "%s", g_strerror(errno)) : OCCPLAN_OK;
}

static la_ssize_t feed(struct archive *archive G_GNUC_UNUSED, void *to, const void **block)
{
    unpacker *u = to;
    bytes ahead = occplan_cursor_peek(u->input, 1);
    occplan_cursor_skip(u->input, ahead.length);
    if (u->tail) {
        if (u->tail->len > 2 * LONGEST_ZIP_END)
            g_byte_array_remove_range(u->tail, 0, u->tail->len - LONGEST_ZIP_END);
        g_byte_array_append(u->tail, ahead.data, (guint)ahead.length);
    }
    *block = ahead.data;
    return (la_ssize_t)ahead.length;
}

/* libarchive reads a stream only as far as the members go. */
static bool reaches_end_of_zip(unpacker *u)
{
    for (const void *block = NULL; feed(NULL, u, &block);)
        continue;
    const uint8_t *end = u->tail->data + u->tail->len;
    for (const uint8_t *at = u->tail->data; (at = memmem(at, (size_t)(end - at), "PK\5\6", 4));
         at++)
        if (end - at >= ZIP_END)
            return true;
    return false;
}

static occplan_status refuse_cut_zip(occplan_error *error)
{
    return BAD_INPUT(error, "is truncated or damaged: the list of members at the end of a zip "
                            "archive is missing");
}

static occplan_status refuse(const unpacker *u, occplan_error *error)
{
    const char *reason = archive_error_string(u->archive);
    g_autofree char *line = g_strchomp(g_strdup(reason ? reason : "no reason is given"));
    return BAD_INPUT(error, "is truncated or damaged, and cannot be unpacked (%s)", line);
}

static occplan_status open_zip(unpacker *u, const char *on_disk, occplan_error *error)
{
    archive_read_support_format_zip_seekable(u->archive);
    bytes whole = occplan_cursor_peek(u->input, 0);
    if ((on_disk ? archive_read_open_filename(u->archive, on_disk, BLOCK)
                 : archive_read_open_memory(u->archive, whole.data, whole.length)) != ARCHIVE_OK)
        return refuse_cut_zip(error);
    return OCCPLAN_OK;
}

occplan_status occplan_unpack_open(unpacker *u, packing kind, cursor *input, const char *on_disk,
                                   occplan_error *error)
{
    *u = (unpacker){.packing = kind, .input = input};
    bool gzip = kind == PACKED_ALONE && starts_with(occplan_cursor_peek(input, 3), GZIP_MAGIC);
    if (gzip ? inflateInit2(&u->gzip, GZIP_ONLY) != Z_OK : !(u->archive = archive_read_new()))
        return OUT_OF_MEMORY(error);
    if (kind == PACKED_AS_ZIP && !input->source)
        return open_zip(u, on_disk, error);
    if (on_disk) {
        u->file = cursor_on(read_file, fopen(on_disk, "rbe"));
        if (!u->file.from)
            return FAIL(error, OCCPLAN_IO_ERROR, "%s", g_strerror(errno));
        u->input = &u->file;
    }
    if (gzip)
        return OCCPLAN_OK;
    if (kind == PACKED_AS_ZIP) {
        u->tail = g_byte_array_new();
        archive_read_support_format_zip_streamable(u->archive);
    } else if (kind == PACKED_AS_TAR) {
        archive_read_support_format_tar(u->archive);
    } else {
        archive_read_support_format_raw(u->archive);
        archive_read_support_format_empty(u->archive);
        archive_read_support_filter_bzip2(u->archive);
        archive_read_support_filter_xz(u->archive);
        archive_read_support_filter_zstd(u->archive);
    }
    struct archive_entry *entry = NULL;
    if (archive_read_open(u->archive, u, NULL, feed, NULL) != ARCHIVE_OK ||
        (kind == PACKED_ALONE && archive_read_next_header(u->archive, &entry) < ARCHIVE_OK))
        return refuse(u, error);
    return OCCPLAN_OK;
}

occplan_status occplan_unpack_next(unpacker *u, struct archive_entry **entry, occplan_error *error)
{
    /* A warning is about a name, or about attributes. */
    int status = archive_read_next_header(u->archive, entry);
    if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
        return OCCPLAN_OK;
    if (status != ARCHIVE_EOF)
        return refuse(u, error);
    *entry = NULL;
    if (u->packing == PACKED_AS_TAR &&
        archive_filter_bytes(u->archive, 0) == archive_read_header_position(u->archive))
        return BAD_INPUT(error, "is truncated: the mark at the end of a tar archive is missing");
    return u->tail && !reaches_end_of_zip(u) ? refuse_cut_zip(error) : OCCPLAN_OK;
}

static occplan_status gunzip(unpacker *u, void *buffer, size_t size, size_t *got,
                             occplan_error *error)
{
    for (*got = 0; !*got;) {
        bytes ahead = occplan_cursor_peek(u->input, 3);
        if (u->between_streams && !starts_with(ahead, GZIP_MAGIC))
            return OCCPLAN_OK;
        if (u->between_streams)
            inflateReset(&u->gzip);
        uInt offered = (uInt)MIN(ahead.length, BLOCK);
        u->gzip.next_in = (Bytef *)ahead.data;
        u->gzip.avail_in = offered;
        u->gzip.next_out = buffer;
        u->gzip.avail_out = (uInt)size;
        int status = inflate(&u->gzip, Z_NO_FLUSH);
        if (status != Z_OK && status != Z_STREAM_END)
            return BAD_INPUT(error, "the gzip data is %s near byte %" G_GUINT64_FORMAT,
                             status == Z_BUF_ERROR ? "cut short" : "corrupt", u->input->position);
        u->between_streams = status == Z_STREAM_END;
        occplan_cursor_skip(u->input, offered - u->gzip.avail_in);
        *got = size - u->gzip.avail_out;
    }
    return OCCPLAN_OK;
}

occplan_status occplan_unpack(void *from, void *buffer, size_t size, size_t *got,
                              occplan_error *error)
{
    unpacker *u = from;
    if (!u->archive)
        return gunzip(u, buffer, size, got, error);
    bool empty = archive_format(u->archive) == ARCHIVE_FORMAT_EMPTY;
    la_ssize_t count = empty ? 0 : archive_read_data(u->archive, buffer, size);
    if (count < 0)
        return refuse(u, error);
    *got = (size_t)count;
    return OCCPLAN_OK;
}

void occplan_unpack_close(unpacker *u)
{
    archive_read_free(u->archive);
    g_clear_pointer(&u->tail, g_byte_array_unref);
    inflateEnd(&u->gzip);
    g_clear_pointer(&u->file.from, fclose);
    occplan_cursor_clear(&u->file);
}
