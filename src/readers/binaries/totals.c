/* What a kernel needs together with all that it calls. */
#include "readers/binaries/program.h"

enum {
    DEEPEST_CALL = 200,
    /* Steps, for one image. Many kernels may each call the same many functions. */
    MOST_EFFORT = 1 << 28
};

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_CALL bounds it
static void measure_stack(program *p, program_symbol *function, int depth)
{
    function->measured = BEGUN;
    const step *steps = steps_of(p, function);
    for (uint32_t i = 0; i < function->step_count; i++) {
        if (steps[i].kind != STEP_CALL)
            continue;
        program_symbol *called = symbol_at(p, steps[i].value);
        if (called->measured == NOT_BEGUN && depth < DEEPEST_CALL)
            measure_stack(p, called, depth + 1);
        function->recurses |= called->measured != DONE || called->recurses;
        if (called->measured == DONE)
            function->stack = MAX(function->stack, called->stack);
    }
    function->stack += MAX(function->frame, 0);
    function->measured = DONE;
}

/* Allocations add up when one follows the other with nothing freed between. Those on different
 * branches may be alternatives, or be made by different warps, so the largest is only a least. */
static void add_tmem(const program *p, const program_symbol *function, kernel_totals *totals)
{
    const step *steps = steps_of(p, function);
    int64_t held = 0;
    uint32_t holding = 0;
    bool follows = true, freed = false;
    bool elsewhere = totals->tmem_columns >= 0;
    uint32_t rejoins = UINT32_MAX; /* the nearest place that a branch since then goes on at */
    for (const step *s = steps; s && s < steps + function->step_count; s++) {
        follows |= s->place >= rejoins;
        if (s->kind == STEP_TAKE_TMEM) {
            totals->unknown_tmem |=
                !s->value || elsewhere || (holding > 1 && freed) || (holding && !follows && !freed);
            bool adds = follows && !freed && !s->conditional;
            totals->unknown_tmem |= holding && !freed && s->conditional;
            held = (adds ? held : 0) + s->value;
            holding = (adds ? holding : 0) + 1;
            totals->tmem_columns = held ? MAX(totals->tmem_columns, held) : totals->tmem_columns;
            follows = true;
            freed = false;
            rejoins = UINT32_MAX;
        } else if (s->kind == STEP_FREE_TMEM) {
            freed = true;
        } else if (s->kind == STEP_BRANCH || s->kind == STEP_EXIT || s->kind == STEP_RETURN) {
            rejoins = s->place >= rejoins ? UINT32_MAX : rejoins;
            if (follows && s->kind == STEP_BRANCH && s->value > s->place)
                rejoins = MIN(rejoins, s->value);
            follows &= s->conditional || !holding;
        }
    }
}

/* Each symbol counts once, as in a compiler's log. */
static void add_symbol(program *p, const program_symbol *symbol, kernel_totals *totals)
{
    totals->traits |= symbol->traits;
    totals->smem = MIN(totals->smem + symbol->smem, INT32_MAX);
    totals->spills =
        totals->spills < 0 || symbol->spills < 0 ? -1 : totals->spills + symbol->spills;
    totals->stack = symbol->frame < 0 ? -1 : totals->stack;
    const step *steps = steps_of(p, symbol);
    bool takes_tmem = false;
    for (uint32_t i = 0; i < symbol->step_count; i++) {
        takes_tmem |= steps[i].kind == STEP_TAKE_TMEM;
        if (steps[i].kind != STEP_CALL && steps[i].kind != STEP_USE)
            continue;
        program_symbol *next = symbol_at(p, steps[i].value);
        if (next->last_tally != p->tallies)
            g_array_append_val(p->pending, steps[i].value);
        next->last_tally = p->tallies;
    }
    if (takes_tmem)
        add_tmem(p, symbol, totals);
    p->effort += symbol->step_count + 1;
}

kernel_totals occplan_totals_of(program *p, size_t kernel)
{
    program_symbol *entry = symbol_at(p, kernel);
    if (entry->measured == NOT_BEGUN)
        measure_stack(p, entry, 0);
    kernel_totals totals = {.stack = entry->stack, .tmem_columns = -1};
    entry->last_tally = ++p->tallies;
    g_array_append_val(p->pending, (uint32_t){(uint32_t)kernel});
    guint next = 0;
    for (; next < p->pending->len && (!next || p->effort < MOST_EFFORT); next++) {
        program_symbol *symbol = symbol_at(p, g_array_index(p->pending, uint32_t, next));
        if (symbol->text.length && occplan_complains_of_target(symbol->text))
            symbol->traits |= TRAIT_COMPLAINS;
        symbol->text.length = 0;
        add_symbol(p, symbol, &totals);
    }
    totals.traits |= next < p->pending->len ? TRAIT_FOREIGN : 0;
    g_array_set_size(p->pending, 0);
    if (totals.traits & TRAIT_FOREIGN)
        totals.stack = totals.spills = -1;
    totals.tmem_columns = totals.unknown_tmem ? -1 : totals.tmem_columns;
    totals.unbounded_stack = entry->recurses || totals.traits & TRAIT_POINTER_CALL;
    return totals;
}
