/* The little of an image's code that says what its kernels do. Cubins and PTX are both cut down to
 * this, so that one analysis serves both. */
#ifndef OCCPLAN_READERS_BINARIES_PROGRAM_H
#define OCCPLAN_READERS_BINARIES_PROGRAM_H

#include "readers/bytes.h"
#include "readers/kernels.h"

typedef enum {
    STEP_WORK,   /* a write that outlives the block */
    STEP_OPAQUE, /* may be one */
    STEP_BRANCH, /* to the place `value` */
    STEP_BRANCH_ANYWHERE,
    STEP_CALL, /* of the symbol `value` */
    STEP_CALL_POINTER,
    STEP_USE, /* of the variable `value` */
    STEP_TRAP,
    STEP_EXIT,
    STEP_RETURN,
    STEP_DEAD_END,
    STEP_TAKE_TMEM, /* `value` columns; 0: unknown */
    STEP_FREE_TMEM
} step_kind;

typedef struct {
    uint32_t place; /* rises through a function */
    uint32_t value;
    uint8_t kind;
    bool conditional, reached;
} step;

/* What a symbol has or does, wherever in its code. */
enum {
    TRAIT_LOADS = 1,   /* from global memory */
    TRAIT_SHARED = 2,  /* it accesses shared memory */
    TRAIT_GENERIC = 4, /* it accesses memory that may be shared */
    TRAIT_DYNAMIC = 8, /* it is, or names, dynamic shared memory */
    TRAIT_PRINTS = 16,
    TRAIT_POINTER_CALL = 32,
    TRAIT_FOREIGN = 64, /* a function whose code is elsewhere */
    TRAIT_COMPLAINS = 128
};

/* What can happen when a function is called. */
enum {
    FLOW_WORKS = 1,
    FLOW_OPAQUE = 2,
    FLOW_LOOPS = 4,
    FLOW_TRAPS = 8,
    FLOW_EXITS = 16,
    FLOW_RETURNS = 32
};

typedef enum {
    NOT_BEGUN,
    BEGUN,
    DONE
} progress;

/* A function or a variable. */
typedef struct {
    uint32_t first_step, step_count;
    uint32_t traits;
    int64_t frame, spills; /* -1: unknown */
    int64_t smem;
    bytes text; /* of a variable that may be a message */

    /* Worked out when first needed. */
    progress walked, measured;
    uint32_t flow;
    int64_t stack;
    bool recurses;
    uint32_t last_tally;
} program_symbol;

typedef struct {
    GArray *symbols, *steps;
    GArray *pending; /* a stack of indices, for each walk */
    uint32_t tallies;
    uint64_t effort;
} program;

/* Of a kernel and all that it calls and names. */
typedef struct {
    uint32_t traits;
    int64_t stack, spills; /* -1: unknown */
    int64_t smem;
    bool unbounded_stack;
    int64_t tmem_columns; /* -1: none, or unknown */
    bool unknown_tmem;
} kernel_totals;

void occplan_program_init(program *p, size_t symbols);
void occplan_program_clear(program *p);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(program, occplan_program_clear)

static inline program_symbol *symbol_at(const program *p, size_t index)
{
    return &g_array_index(p->symbols, program_symbol, index);
}

static inline step *steps_of(const program *p, const program_symbol *function)
{
    return function->step_count ? &g_array_index(p->steps, step, function->first_step) : NULL;
}

/* A function's steps are added together. */
void occplan_add_step(program *p, size_t function, step added);

/* For a function without code here. `linked` says that only the driver can have it. */
void occplan_declare_function(program *p, size_t function, const char *name, bool linked);

/* Of the first step at or after a place; `step_count` when there is none. */
uint32_t occplan_step_at(const program *p, const program_symbol *function, uint32_t place);

kernel_totals occplan_totals_of(program *p, size_t kernel);
kernel_body occplan_body_of(program *p, size_t kernel, uint32_t traits);
bool occplan_complains_of_target(bytes message);

#endif
