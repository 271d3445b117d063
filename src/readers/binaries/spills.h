/* A kernel's spills, from the instructions that the compiler marked as such. */
#ifndef OCCPLAN_READERS_BINARIES_SPILLS_H
#define OCCPLAN_READERS_BINARIES_SPILLS_H

#include "readers/binaries/binary.h"

typedef struct {
    uint64_t toolkit; /* 128 for CUDA 12.8 */
    bytes code;
    GByteArray *annotations; /* NULL when there are none */
} spill_evidence;

void occplan_add_annotations(spill_evidence *evidence, bytes payload);
void occplan_spill_evidence_free(gpointer evidence);

/* The "bytes spill stores" of ptxas -v; -1 when the cubin does not say. */
int64_t occplan_spill_bytes(const spill_evidence *evidence, uint64_t sm, int64_t stack_bytes);

#endif
