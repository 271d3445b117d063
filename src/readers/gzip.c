/* Any format inside gzip. */
#include "readers/logs/log.h"
#include "readers/stream.h"
#include "support/text.h"

enum {
    CHUNK = 1 << 16
};

static bool is_gzip(bytes input)
{
    return starts_with(input, "\x1f\x8b");
}

static occplan_status read_more(input_stream *stream, GString *content, bool *ended,
                                occplan_error *error)
{
    char chunk[CHUNK];
    size_t got = 0;
    TRY(occplan_stream_read(stream, chunk, sizeof chunk, &got, error));
    g_string_append_len(content, chunk, (gssize)got);
    *ended = got < sizeof chunk;
    if (content->len > READER_TEXT_LIMIT)
        return BAD_INPUT(error, "unpacks to more than the limit of %d MiB; unpack it first",
                         READER_TEXT_LIMIT >> 20);
    return OCCPLAN_OK;
}

static occplan_status read_piece(void *stream, void *buffer, size_t size, size_t *got,
                                 occplan_error *error)
{
    return occplan_stream_read(stream, buffer, size, got, error);
}

static occplan_status read_gzip(occplan_kernels *kernels, bytes input, occplan_error *error)
{
    g_autoptr(input_stream) stream = NULL;
    g_autoptr(GString) content = g_string_new(NULL);
    bool ended = false;
    TRY(occplan_stream_open(kernels->path, input, &stream, error));
    TRY(read_more(stream, content, &ended, error));
    bytes head = {(const uint8_t *)content->str, content->len};
    if (is_gzip(head))
        return BAD_INPUT(error, "was packed with gzip twice; unpack it first");
    const kernel_format *streamed = occplan_json_recording_format(head);
    if (streamed && !occplan_marked_encoding(content->str, content->len))
        return streamed->reads(kernels, input, error);
    if (occplan_starts_as_log(head) && gzrewind(stream) == 0)
        return occplan_read_log(kernels, (log_source){read_piece, stream}, error);
    while (!ended)
        TRY(read_more(stream, content, &ended, error));
    kernels->path = NULL;
    return occplan_read_by_format(kernels, (bytes){(const uint8_t *)content->str, content->len},
                                  error);
}

const kernel_format occplan_gzip_format = {NULL, is_gzip, read_gzip};
