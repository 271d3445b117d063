#include "readers/binaries/spills.h"

/* Found by comparing cubins with what ptxas -v says of them. An annotation is a kind and an offset
 * into the code. */
enum {
    FIRST_ANNOTATING_TOOLKIT = 128,
    ANNOTATION_BYTES = 8,
    KIND_SPILL_OR_REFILL = 1
};

void occplan_add_annotations(spill_evidence *evidence, bytes payload)
{
    evidence->annotations = evidence->annotations ? evidence->annotations : g_byte_array_new();
    g_byte_array_append(evidence->annotations, payload.data, (guint)payload.length);
}

int64_t occplan_marked_offset(bytes annotations, size_t index, const sass_code *code)
{
    uint64_t at = index * ANNOTATION_BYTES;
    uint64_t offset = number_at(annotations, at + 4, 4);
    return code->sm >= FIRST_WIDE_SM && number_at(annotations, at, 4) == KIND_SPILL_OR_REFILL &&
                   offset <= INT32_MAX && holds(code->code, offset, sass_width(code))
               ? (int64_t)offset
               : -1;
}

int64_t occplan_spill_bytes(const spill_evidence *evidence, const sass_code *code, int64_t frame)
{
    bool decodable = code->sm >= FIRST_WIDE_SM;
    /* Spills live on the stack. */
    if (!evidence->annotations)
        return frame == 0 || (evidence->toolkit >= FIRST_ANNOTATING_TOOLKIT && decodable) ? 0 : -1;
    bytes list = {evidence->annotations->data, evidence->annotations->len};
    int64_t total = 0;
    for (size_t i = 0; i * ANNOTATION_BYTES < list.length; i++) {
        int64_t offset = occplan_marked_offset(list, i, code);
        if (offset < 0)
            return -1;
        sass_instruction marked = occplan_sass_decode(code, (uint32_t)offset);
        total += marked.op == OP_STORE_LOCAL ? marked.number : 0;
    }
    return total;
}

int64_t occplan_saved_bytes(const sass_code *code, uint32_t start)
{
    enum {
        LONGEST_PROLOGUE = 256 * 16,
        FIRST_ARGUMENT = 4,
        LAST_ARGUMENT = 15
    };
    bool written[256] = {[ZERO_REGISTER] = true};
    int64_t total = 0;
    for (uint32_t at = start; code->sm >= FIRST_WIDE_SM && at - start < LONGEST_PROLOGUE &&
                              holds(code->code, at, sass_width(code));
         at += sass_width(code)) {
        sass_instruction i = occplan_sass_decode(code, at);
        bool is_argument = i.result >= FIRST_ARGUMENT && i.result <= LAST_ARGUMENT;
        if (i.op == OP_RETURN)
            break;
        if (i.op == OP_STORE_LOCAL) {
            bool saves = written[STACK_POINTER] && i.source == STACK_POINTER && i.number == 4 &&
                         !written[i.result] && !is_argument;
            total += saves ? i.number : 0;
        } else if (i.op < FIRST_STEP_OP && i.op != OP_NO_RESULT && i.op != OP_SET_UNIFORM) {
            /* The result may fill up to four registers, and it is unknown which are saved later. */
            if (i.result > STACK_POINTER && i.op != OP_COPY && i.op != OP_SET && !is_argument)
                break;
            written[i.result] = true;
        }
    }
    return total;
}
