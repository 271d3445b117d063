/* Machine code. NVIDIA does not document it; the encodings were read off nvdisasm's listings. */
#ifndef OCCPLAN_READERS_BINARIES_SASS_H
#define OCCPLAN_READERS_BINARIES_SASS_H

#include "readers/binaries/program.h"

enum {
    STACK_POINTER = 1,
    ZERO_REGISTER = 255,
    FIRST_DECODED_SM = 50,
    FIRST_WIDE_SM = 70 /* with instructions of 16 bytes, not 8 */
};

/* The instructions that matter here. */
typedef enum {
    OP_OTHER,
    OP_HARMLESS,
    OP_NO_RESULT,   /* in an ordinary register */
    OP_SET,         /* result = number */
    OP_SET_UNIFORM, /* the same, for a uniform register */
    OP_COPY,        /* result = source, perhaps plus something */
    OP_LOAD_CONSTANT,
    OP_SLEEP,
    OP_LOAD,
    OP_LOAD_GENERIC,
    OP_LOAD_LOCAL,
    OP_STORE_LOCAL,
    OP_SHARED,
    FIRST_STEP_OP,
    OP_STORE = FIRST_STEP_OP,
    OP_STORE_GENERIC,
    OP_ATOMIC_GENERIC,
    OP_BULK_COPY,
    OP_BRANCH,
    OP_BRANCH_ANYWHERE,
    OP_SET_REJOIN, /* before 7.0, the place that a later OP_REJOIN goes to */
    OP_REJOIN,
    OP_CALL_RELATIVE,
    OP_CALL_ABSOLUTE,
    OP_CALL_REGISTER,
    OP_EXIT,
    OP_RETURN,
    OP_TRAP,
    OP_TAKE_TMEM,
    OP_FREE_TMEM,
    OP_COUNT
} sass_op;

typedef struct {
    sass_op op;
    bool conditional;
    uint8_t result, source; /* registers; for a local store, its data and its address */
    int64_t number;         /* a target, a value, or the bytes of a local access */
    int32_t slot;           /* the offset that it reads in the bank of addresses; else -1 */
} sass_instruction;

typedef struct {
    bytes code;
    uint64_t sm;
} sass_code;

static inline uint32_t sass_width(const sass_code *code)
{
    return code->sm >= FIRST_WIDE_SM ? 16 : 8;
}

/* Moves `*at` on to the first instruction before `end` that is a step, and adds the traits of those
 * that it passes. False when there is none. */
bool occplan_sass_skip(const sass_code *code, uint32_t *at, uint32_t end, uint32_t *traits);
sass_instruction occplan_sass_decode(const sass_code *code, uint32_t at);

typedef struct {
    uint32_t section, offset, symbol;
} function_start;

/* A section of code: one function, and the private copies of those that it calls. */
typedef struct {
    sass_code code;
    const function_start *starts; /* in order */
    size_t count;
    GHashTable *relocations; /* symbols by offset; may be NULL */
    GHashTable *addresses;   /* the same for the bank of addresses */
    bool calls_driver, debug;
} code_section;

void occplan_add_sass_steps(program *p, const code_section *section);

#endif
