#include "readers/binaries/spills.h"

/* Found by comparing cubins with what ptxas -v says of them. An annotation is a kind and an offset
 * into the code. */
enum {
    FIRST_ANNOTATING_TOOLKIT = 128,
    FIRST_KNOWN_SM = 70,
    ANNOTATION_BYTES = 8,
    KIND_SPILL_OR_REFILL = 1,
    INSTRUCTION_BYTES = 16,
    OPCODE_STORE_LOCAL = 0x387
};

void occplan_add_annotations(spill_evidence *evidence, bytes payload)
{
    evidence->annotations = evidence->annotations ? evidence->annotations : g_byte_array_new();
    g_byte_array_append(evidence->annotations, payload.data, (guint)payload.length);
}

void occplan_spill_evidence_free(gpointer evidence)
{
    g_clear_pointer(&((spill_evidence *)evidence)->annotations, g_byte_array_unref);
    g_free(evidence);
}

static int64_t stored_bytes(bytes code, uint64_t offset)
{
    static const int64_t widths[] = {1, 1, 2, 2, 4, 8, 16, 32};
    bool stores = (number_at(code, offset, 2) & 0xfff) == OPCODE_STORE_LOCAL;
    return stores ? widths[number_at(code, offset + 9, 1) >> 1 & 7] : 0;
}

int64_t occplan_spill_bytes(const spill_evidence *evidence, uint64_t sm, int64_t stack_bytes)
{
    /* Spills live on the stack. */
    if (!evidence->annotations)
        return stack_bytes == 0 ||
                       (evidence->toolkit >= FIRST_ANNOTATING_TOOLKIT && sm >= FIRST_KNOWN_SM)
                   ? 0
                   : -1;
    bytes list = {evidence->annotations->data, evidence->annotations->len};
    int64_t total = 0;
    for (uint64_t at = 0; at < list.length; at += ANNOTATION_BYTES) {
        uint64_t offset = number_at(list, at + 4, 4);
        if (sm < FIRST_KNOWN_SM || number_at(list, at, 4) != KIND_SPILL_OR_REFILL ||
            !holds(evidence->code, offset, INSTRUCTION_BYTES))
            return -1;
        total += stored_bytes(evidence->code, offset);
    }
    return total;
}
