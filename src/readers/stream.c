#include "readers/stream.h"

#include "support/file.h"
#include "support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/memfd.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int64_t MOST_UNPACKED_BYTES = INT64_C(16) << 30;

const char *occplan_regular_path(const char *path)
{
    return !g_str_equal(path, "-") && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? path : NULL;
}

/* zlib reads only descriptors. The wheel's glibc is older than the function memfd_create. */
static int descriptor_of(bytes content)
{
    int file = (int)syscall(SYS_memfd_create, "input", MFD_CLOEXEC);
    for (size_t done = 0; file >= 0 && done < content.length;) {
        ssize_t written = pwrite(file, content.data + done, content.length - done, (off_t)done);
        if (written < 0) {
            close(file);
            return -1;
        }
        done += (size_t)written;
    }
    return file;
}

occplan_status occplan_stream_open(const char *path, bytes input, input_stream **stream,
                                   occplan_error *error)
{
    g_autofree char *text = NULL;
    if (occplan_marked_encoding((const char *)input.data, input.length)) {
        if (input.length > OCCPLAN_STREAM_LIMIT)
            return BAD_INPUT(error, "is past the limit of %d MiB for UTF-16",
                             OCCPLAN_STREAM_LIMIT >> 20);
        if (!(text = occplan_decode_text((const char *)input.data, input.length)))
            return BAD_INPUT(error, "broken UTF-16");
        input = (bytes){(const uint8_t *)text, strlen(text)};
    }
    int file = path && !text ? open(path, O_RDONLY | O_CLOEXEC) : descriptor_of(input);
    if (file < 0 || !(*stream = gzdopen(file, "rb")))
        return FAIL(error, OCCPLAN_IO_ERROR, "%s", g_strerror(errno));
    gzbuffer(*stream, 1 << 15);
    return OCCPLAN_OK;
}

occplan_status occplan_stream_read(input_stream *stream, void *buffer, size_t size, size_t *got,
                                   occplan_error *error)
{
    *got = gzfread(buffer, 1, size, stream);
    int problem = Z_OK;
    gzerror(stream, &problem);
    if (problem == Z_ERRNO)
        return FAIL(error, OCCPLAN_IO_ERROR, "%s", g_strerror(errno));
    if (problem == Z_MEM_ERROR)
        return OUT_OF_MEMORY(error);
    if (problem != Z_OK)
        return BAD_INPUT(error, "the gzip data is %s near byte %" PRId64,
                         problem == Z_BUF_ERROR ? "cut short" : "corrupt",
                         (int64_t)gzoffset(stream));
    if (gztell(stream) > MOST_UNPACKED_BYTES)
        return BAD_INPUT(error, "unpacks to more than the limit of %" PRId64 " GiB",
                         MOST_UNPACKED_BYTES >> 30);
    return OCCPLAN_OK;
}
