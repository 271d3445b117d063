/* Cuts a section of machine code down to steps. */
#include "model/arithmetic.h"
#include "readers/binaries/sass.h"

enum {
    LOOK_BACK = 256, /* instructions */
    TMEM_UNIT = 32   /* columns */
};

typedef struct {
    program *program;
    const code_section *section;
    const sass_code *code;
    uint32_t symbol, start, end;
} function;

static void add(const function *f, uint32_t at, step_kind kind, uint32_t value, bool conditional)
{
    occplan_add_step(f->program, f->symbol, (step){at, value, (uint8_t)kind, conditional, false});
}

/* 0 is no symbol. */
static uint32_t symbol_in(GHashTable *table, int64_t offset)
{
    return table && offset >= 0
               ? GPOINTER_TO_UINT(g_hash_table_lookup(table, GUINT_TO_POINTER(offset)))
               : 0;
}

/* Goes to the instruction before `*at`, if that is not too far from `from`. */
static bool step_back(const function *f, uint32_t from, uint32_t *at, sass_instruction *i)
{
    uint32_t width = sass_width(f->code);
    if (*at < f->start + width || from - *at >= LOOK_BACK * width)
        return false;
    *at -= width;
    *i = occplan_sass_decode(f->code, *at);
    return true;
}

static bool find_write(const function *f, uint32_t from, uint32_t *at, uint8_t reg,
                       sass_instruction *i)
{
    while (step_back(f, from, at, i))
        if (i->result == reg && i->op != OP_NO_RESULT && i->op != OP_SET_UNIFORM &&
            i->op != OP_STORE_LOCAL && i->op < FIRST_STEP_OP)
            return true;
    return false;
}

/* Code for a debugger writes even printf's arguments through generic addresses. */
static bool is_on_stack(const function *f, uint32_t from, sass_instruction i)
{
    for (uint32_t at = from; i.source != STACK_POINTER;)
        if (!find_write(f, from, &at, i.source, &i) || i.op != OP_COPY)
            return false;
    return true;
}

/* A whole program calls the driver through a bank of addresses, which also has its strings. */
static uint32_t driver_function(const function *f, uint32_t from, sass_instruction i)
{
    uint32_t at = from;
    if (!find_write(f, from, &at, i.source, &i) || i.op != OP_LOAD_CONSTANT || i.slot < 0)
        return 0;
    int64_t slot = i.slot;
    if (i.source != ZERO_REGISTER)
        slot = find_write(f, from, &at, i.source, &i) && i.op == OP_SET ? slot + i.number : -1;
    return symbol_in(f->section->addresses, slot);
}

static void add_register_call(const function *f, uint32_t from, sass_instruction call)
{
    uint32_t called = f->section->calls_driver ? driver_function(f, from, call) : 0;
    if (!called) {
        add(f, from, STEP_CALL_POINTER, 0, call.conditional);
        return;
    }
    sass_instruction i;
    for (uint32_t at = from; step_back(f, from, &at, &i) && i.op != OP_CALL_REGISTER;) {
        uint32_t named = symbol_in(f->section->addresses, i.slot);
        if (named && symbol_at(f->program, named)->text.length)
            add(f, from, STEP_USE, named, false);
    }
    add(f, from, STEP_CALL, called, call.conditional);
}

static int by_offset(const void *offset, const void *start)
{
    /* Before 7.0 either may be before or after the word that schedules a group of three. */
    int64_t difference =
        *(const int64_t *)offset / 16 - ((const function_start *)start)->offset / 16;
    return THREE_WAY(difference, 0);
}

static void add_branch(const function *f, uint32_t at, int64_t target, bool conditional)
{
    add(f, at, STEP_BRANCH, target >= f->start && target < f->end ? (uint32_t)target : UINT32_MAX,
        conditional);
}

static void add_call(const function *f, uint32_t at, sass_instruction i)
{
    uint32_t called = symbol_in(f->section->relocations, at);
    const function_start *start =
        i.op == OP_CALL_RELATIVE && !called
            ? bsearch(&i.number, f->section->starts, f->section->count, sizeof *start, by_offset)
            : NULL;
    if (called || start)
        add(f, at, STEP_CALL, start ? start->symbol : called, i.conditional);
    else if (i.op == OP_CALL_RELATIVE) /* the compiler also leaves loops with it */
        add_branch(f, at, i.number, i.conditional);
    else
        add(f, at, STEP_CALL_POINTER, 0, i.conditional);
}

/* An allocation is a first try, and a loop that sleeps and tries again. */
static void add_allocation(const function *f, uint32_t from, sass_instruction take)
{
    sass_instruction i;
    int64_t units = -1;
    for (uint32_t at = from; step_back(f, from, &at, &i) && i.op < FIRST_STEP_OP;) {
        if (i.op == OP_SLEEP)
            return;
        if (units < 0 && i.result == take.source &&
            (i.op == OP_SET_UNIFORM || i.op == OP_NO_RESULT))
            units =
                i.op == OP_SET_UNIFORM && !i.conditional && i.number <= UINT16_MAX ? i.number : 0;
    }
    add(f, from, STEP_TAKE_TMEM, (uint32_t)MAX(units, 0) * TMEM_UNIT, take.conditional);
}

static void add_instruction(const function *f, uint32_t at)
{
    static const uint8_t kinds[OP_COUNT] = {[OP_BRANCH_ANYWHERE] = STEP_BRANCH_ANYWHERE,
                                            [OP_REJOIN] = STEP_DEAD_END,
                                            [OP_EXIT] = STEP_EXIT,
                                            [OP_RETURN] = STEP_RETURN,
                                            [OP_TRAP] = STEP_TRAP,
                                            [OP_FREE_TMEM] = STEP_FREE_TMEM};
    sass_instruction i = occplan_sass_decode(f->code, at);
    if (i.op == OP_BRANCH || i.op == OP_SET_REJOIN)
        add_branch(f, at, i.number, i.conditional || i.op == OP_SET_REJOIN);
    else if (i.op == OP_CALL_RELATIVE || i.op == OP_CALL_ABSOLUTE)
        add_call(f, at, i);
    else if (i.op == OP_CALL_REGISTER)
        add_register_call(f, at, i);
    else if (i.op == OP_TAKE_TMEM)
        add_allocation(f, at, i);
    else if (i.op != OP_STORE_GENERIC || !f->section->debug || !is_on_stack(f, at, i))
        add(f, at, kinds[i.op], 0, i.conditional);
}

static void add_uses(const function *f)
{
    GHashTableIter relocations;
    void *symbol;
    g_hash_table_iter_init(&relocations, f->section->relocations);
    while (g_hash_table_iter_next(&relocations, NULL, &symbol)) {
        const program_symbol *named = symbol_at(f->program, GPOINTER_TO_UINT(symbol));
        if (named->text.length || named->traits & TRAIT_DYNAMIC)
            add(f, f->start, STEP_USE, GPOINTER_TO_UINT(symbol), false);
    }
}

void occplan_add_sass_steps(program *p, const code_section *section)
{
    uint32_t length = (uint32_t)MIN(section->code.code.length, INT32_MAX);
    for (size_t n = 0; n < section->count; n++) {
        uint32_t end = n + 1 < section->count ? MIN(section->starts[n + 1].offset, length) : length;
        function f = {p,
                      section,
                      &section->code,
                      section->starts[n].symbol,
                      MIN(section->starts[n].offset, end),
                      end};
        if (n == 0 && section->relocations)
            add_uses(&f);
        uint32_t *traits = &symbol_at(p, f.symbol)->traits;
        for (uint32_t at = f.start; occplan_sass_skip(f.code, &at, end, traits);
             at += sass_width(f.code))
            add_instruction(&f, at);
    }
}
