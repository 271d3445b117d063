/* A function's spills, from the instructions that the compiler marked as such. */
#ifndef OCCPLAN_READERS_BINARIES_SPILLS_H
#define OCCPLAN_READERS_BINARIES_SPILLS_H

#include "readers/binaries/sass.h"

typedef struct {
    uint64_t toolkit;        /* 128 for CUDA 12.8 */
    GByteArray *annotations; /* NULL when there are none */
} spill_evidence;

struct machine_code {
    bytes instructions, spill_marks;
};

void occplan_add_annotations(spill_evidence *evidence, bytes payload);

/* Of the marked instruction with this index; -1 past the last, and when the mark is not understood.
 */
int64_t occplan_marked_offset(bytes annotations, size_t index, const sass_code *code);

/* The "bytes spill stores" of ptxas -v; -1 when the cubin does not say. */
int64_t occplan_spill_bytes(const spill_evidence *evidence, const sass_code *code, int64_t frame);

/* What a function saves of its caller's registers. ptxas counts these too, but does not mark them.
 */
int64_t occplan_saved_bytes(const sass_code *code, uint32_t start);

#endif
