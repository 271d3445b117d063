#include "readers/binaries/program.h"

void occplan_program_init(program *p, size_t symbols)
{
    *p = (program){.symbols = g_array_new(false, true, sizeof(program_symbol)),
                   .steps = g_array_new(false, false, sizeof(step)),
                   .pending = g_array_new(false, false, sizeof(uint32_t))};
    g_array_set_size(p->symbols, (guint)symbols);
}

void occplan_program_clear(program *p)
{
    g_clear_pointer(&p->symbols, g_array_unref);
    g_clear_pointer(&p->steps, g_array_unref);
    g_clear_pointer(&p->pending, g_array_unref);
}

void occplan_add_step(program *p, size_t function, step added)
{
    program_symbol *symbol = symbol_at(p, function);
    step *last = symbol->step_count ? &steps_of(p, symbol)[symbol->step_count - 1] : NULL;
    /* Every way through a run of writes passes the last one. */
    if (last && last->kind == STEP_WORK && added.kind == STEP_WORK) {
        *last = added;
        return;
    }
    if (!last)
        symbol->first_step = p->steps->len;
    symbol->step_count++;
    symbol->traits |= added.kind == STEP_CALL_POINTER ? TRAIT_POINTER_CALL : 0;
    g_array_append_val(p->steps, added);
}

void occplan_declare_function(program *p, size_t function, const char *name, bool linked)
{
    program_symbol *symbol = symbol_at(p, function);
    symbol->walked = DONE;
    if (g_str_equal(name, "__assertfail") || g_str_equal(name, "__assert_fail")) {
        symbol->flow = FLOW_TRAPS;
    } else if (g_str_equal(name, "vprintf")) {
        symbol->flow = FLOW_RETURNS;
        symbol->traits = TRAIT_PRINTS;
    } else if (linked || g_str_equal(name, "malloc") || g_str_equal(name, "free") ||
               g_str_has_prefix(name, "__cuda_syscall")) {
        symbol->flow = FLOW_WORKS | FLOW_RETURNS;
    } else {
        symbol->flow = FLOW_OPAQUE | FLOW_RETURNS;
        symbol->traits = TRAIT_FOREIGN;
    }
}

uint32_t occplan_step_at(const program *p, const program_symbol *function, uint32_t place)
{
    const step *steps = steps_of(p, function);
    uint32_t low = 0;
    for (uint32_t high = function->step_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (steps[middle].place < place)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}
