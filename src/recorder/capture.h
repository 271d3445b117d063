/* One launch with all that it takes to run it again. The recorder writes it to a file in the run's
 * folder, and the command and the replay read it. All come from one build: it is no stored format.
 */
#ifndef OCCPLAN_RECORDER_CAPTURE_H
#define OCCPLAN_RECORDER_CAPTURE_H

#include "recorder/journal.h"

#include <stdbool.h>
#include <string.h>

/* Set to the number of kernels that are wanted. */
#define CAPTURE_VARIABLE "OCCPLAN_RUN_CAPTURE"
#define CAPTURE_PREFIX "capture-"

enum {
    CAPTURE_PATIENCE_SECONDS = 10, /* for the GPU to come to rest */
    CAPTURE_PIECE = 4 << 20        /* bytes that are copied, and digested, at a time */
};

typedef enum {
    CAPTURE_UNFINISHED,
    CAPTURE_WHOLE,
    CAPTURE_OLD_DRIVER,
    CAPTURE_GPU_BUSY,
    CAPTURE_ENDLESS,
    CAPTURE_GPU_ERROR,
    CAPTURE_NO_CODE,
    CAPTURE_MANAGED,
    CAPTURE_NO_ROOM,
    CAPTURE_STATE_COUNT
} capture_state;

typedef enum {
    MEMORY_DEVICE,
    MEMORY_MAPPED, /* a piece of a range, which goes on in its neighbours */
    MEMORY_PINNED,
    MEMORY_MANAGED,
    MEMORY_VARIABLE
} memory_kind;

/* A part of the file. A text's has its terminator. */
typedef struct {
    uint64_t offset, size;
} capture_part;

typedef struct {
    uint64_t address;
    capture_part content; /* before the launch */
    capture_part name;    /* of a variable */
    uint64_t digest;      /* of its content after the launch */
    uint32_t kind;
    uint32_t changed;
} capture_region;

/* The file starts with this, which is written last. */
typedef struct {
    uint32_t state;
    journal_request request;
    journal_facts facts;
    uint8_t device_uuid[16];
    uint64_t stack_bytes;
    uint64_t nanoseconds;  /* of this launch in the program; 0: unknown */
    uint64_t needed;       /* bytes, at least, when there was no room */
    uint32_t cache_config; /* CUDA's, which the function's attributes do not show */
    uint32_t changed;      /* whether the launch changed any memory */
    capture_part symbol, code, arguments, regions;
} capture_header;

/* Goes on from the digest of the pieces before. Four lanes keep up with the copy. */
static inline uint64_t digest_piece(uint64_t digest, const void *piece, size_t size)
{
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t lanes[4] = {0};
    for (size_t at = 0; at < size; at += sizeof lanes) {
        uint64_t words[4] = {0};
        if (size - at >= sizeof words)
            memcpy(words, (const char *)piece + at, sizeof words);
        else
            memcpy(words, (const char *)piece + at, size - at);
        for (size_t i = 0; i < 4; i++) {
            lanes[i] = (lanes[i] ^ words[i]) * odd;
            lanes[i] ^= lanes[i] >> 29;
        }
    }
    for (size_t i = 0; i < 4; i++) {
        digest = (digest ^ lanes[i]) * odd;
        digest ^= digest >> 29;
    }
    return digest;
}

#endif
