/* libarchive, with the checks that it leaves out: gzip's checksum, and the end of a stream. */
#ifndef OCCPLAN_READERS_PACKAGES_UNPACK_H
#define OCCPLAN_READERS_PACKAGES_UNPACK_H

#include "readers/cursor.h"

#include <archive.h>
#include <zlib.h>

#define GZIP_MAGIC "\x1f\x8b\x08"

typedef enum {
    PACKED_AS_ZIP,
    PACKED_AS_TAR,
    PACKED_ALONE /* one compressed file */
} packing;

typedef struct {
    packing packing;
    cursor *input;
    cursor file;             /* the input, when it is read from the disk */
    struct archive *archive; /* NULL for gzip */
    GByteArray *tail;        /* the last bytes of a zip that is a stream; else NULL */
    z_stream gzip;
    bool between_streams; /* of gzip */
} unpacker;

/* With gzip, bzip2, xz or zstd. */
bool occplan_is_compressed(bytes head);

/* `on_disk` is NULL, or a file to read in place of `input`, whose mapped pages would pile up. */
occplan_status occplan_unpack_open(unpacker *u, packing kind, cursor *input, const char *on_disk,
                                   occplan_error *error);

/* Goes to the next member of a zip or a tar; NULL after the last. */
occplan_status occplan_unpack_next(unpacker *u, struct archive_entry **entry, occplan_error *error);

/* Of an unpacker, the content of that member or of the compressed file. */
cursor_source occplan_unpack;

void occplan_unpack_close(unpacker *u);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(unpacker, occplan_unpack_close)

#endif
