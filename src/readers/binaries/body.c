/* Whether a kernel works, does nothing or only traps, from the ways through its code. */
#include "readers/binaries/program.h"

enum {
    DEEPEST_CALL = 200,
    LONGEST_MESSAGE = 1000,
    FLOW_UNKNOWN = FLOW_OPAQUE | FLOW_RETURNS
};

static uint32_t flow_of(program *p, size_t index, int depth);

/* Adds to `flow`, and says whether the next step may follow. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_CALL bounds it
static bool take_step(program *p, const program_symbol *function, const step *s, uint32_t *flow,
                      int depth)
{
    static const uint8_t flows[] = {
        [STEP_WORK] = FLOW_WORKS,          [STEP_OPAQUE] = FLOW_OPAQUE,
        [STEP_CALL_POINTER] = FLOW_OPAQUE, [STEP_TRAP] = FLOW_TRAPS,
        [STEP_EXIT] = FLOW_EXITS,          [STEP_RETURN] = FLOW_RETURNS,
        [STEP_TAKE_TMEM] = FLOW_WORKS,     [STEP_FREE_TMEM] = FLOW_WORKS};
    *flow |= flows[s->kind];
    switch (s->kind) {
    case STEP_BRANCH: {
        uint32_t target = occplan_step_at(p, function, s->value);
        g_array_append_val(p->pending, target);
        *flow |= s->value <= s->place ? FLOW_LOOPS : 0;
        return s->conditional;
    }
    case STEP_CALL: {
        uint32_t called = flow_of(p, s->value, depth + 1);
        *flow |= called & ~(uint32_t)FLOW_RETURNS;
        return s->conditional || called & FLOW_RETURNS;
    }
    case STEP_TRAP:
    case STEP_EXIT:
    case STEP_RETURN:
    case STEP_DEAD_END:
        return s->conditional;
    default:
        return true;
    }
}

static bool surely_works(uint32_t flow)
{
    return flow & FLOW_WORKS && flow & FLOW_EXITS;
}

// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_CALL bounds it
static uint32_t flow_of(program *p, size_t index, int depth)
{
    program_symbol *function = symbol_at(p, index);
    if (function->walked != NOT_BEGUN || depth > DEEPEST_CALL)
        return function->walked == DONE ? function->flow : FLOW_UNKNOWN;
    function->walked = BEGUN;
    step *steps = steps_of(p, function);
    uint32_t flow = 0;
    bool anywhere = false;
    guint callers = p->pending->len;
    g_array_append_val(p->pending, (uint32_t){0});
    while (p->pending->len > callers && !surely_works(flow)) {
        uint32_t at = g_array_index(p->pending, uint32_t, p->pending->len - 1);
        g_array_set_size(p->pending, p->pending->len - 1);
        for (; at < function->step_count && !steps[at].reached; at++) {
            steps[at].reached = true;
            if (steps[at].kind == STEP_BRANCH_ANYWHERE && !anywhere) {
                anywhere = true;
                flow |= FLOW_LOOPS;
                for (uint32_t i = 0; i < function->step_count; i++)
                    g_array_append_val(p->pending, i);
            }
            if (!take_step(p, function, &steps[at], &flow, depth))
                break;
        }
        flow |= at == function->step_count ? FLOW_UNKNOWN : 0;
    }
    g_array_set_size(p->pending, callers);
    function->walked = DONE;
    return function->flow = flow;
}

static bool has_word(const char *text, const char *const *starts)
{
    for (; *starts; starts++)
        for (const char *at = text; (at = strstr(at, *starts)); at++)
            if (at == text || !g_ascii_isalpha(at[-1]))
                return true;
    return false;
}

bool occplan_complains_of_target(bytes message)
{
    static const char *const targets[] = {
        "sm_",      "sm5",      "sm6",         "sm7",    "sm8",       "sm9",
        "sm1",      "arch",     "ampere",      "hopper", "blackwell", "compute capabilit",
        "compute_", "this gpu", "this device", NULL};
    static const char *const complaints[] = {"fatal",
                                             "error",
                                             "abort",
                                             "unsupported",
                                             "not support",
                                             "only support",
                                             "requires",
                                             "not built",
                                             "not compiled",
                                             "without",
                                             "not available",
                                             "not implemented",
                                             "supported only",
                                             "needs",
                                             "only works",
                                             "only runs",
                                             NULL};
    g_autofree char *text =
        g_strndup((const char *)message.data, MIN(message.length, LONGEST_MESSAGE));
    for (char *c = text; *c; c++)
        *c = g_ascii_tolower(*c);
    return has_word(text, targets) && has_word(text, complaints);
}

kernel_body occplan_body_of(program *p, size_t kernel, uint32_t traits)
{
    uint32_t flow = flow_of(p, kernel, 0);
    bool ends = flow & (FLOW_EXITS | FLOW_RETURNS);
    bool may_work = flow & (FLOW_WORKS | FLOW_OPAQUE);
    bool complains = traits & TRAIT_COMPLAINS && (traits & TRAIT_PRINTS || flow & FLOW_TRAPS);
    /* A persistent kernel never ends either, and may trap on an error. */
    if (!ends && flow & FLOW_TRAPS && (complains || !may_work || !(flow & FLOW_LOOPS)))
        return BODY_TRAPS;
    if (may_work)
        return flow & FLOW_WORKS ? BODY_WORKS : BODY_UNSEEN;
    if (complains)
        return BODY_TRAPS;
    if (!(traits & TRAIT_LOADS))
        return BODY_EMPTY;
    /* To check data is work too. Otherwise loads serve to print, to wait, or to feed a store of a
     * kind that is unknown here. */
    return flow & FLOW_TRAPS ? BODY_WORKS : traits & TRAIT_PRINTS ? BODY_EMPTY : BODY_UNSEEN;
}
