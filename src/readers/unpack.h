/* Decompressing cubins, on other cores where there are enough of them to be worth it. */
#ifndef OCCPLAN_READERS_UNPACK_H
#define OCCPLAN_READERS_UNPACK_H

#include "readers/binary.h"

typedef enum {
    PACKED_NOT,
    PACKED_LZ4,
    PACKED_ZSTD
} packing;

typedef struct {
    bytes payload;
    packing packing;
    uint64_t size;          /* once unpacked */
    uint64_t fatbin, entry; /* the place, for messages */
    uint8_t *unpacked;      /* NULL when it is corrupt */
    GThread *worker;
} packed_cubin;

/* Reads each in order. */
occplan_status occplan_read_packed_cubins(occplan_kernels *kernels, packed_cubin *cubins,
                                          size_t count, occplan_error *error);

#endif
