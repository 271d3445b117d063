/* The gates, and the verdict. What cannot be judged never passes. */
#include "answers/gates/baseline.h"

#include "readers/kernel_names.h"
#include "readers/targets.h"
#include "support/names.h"

void occplan_cell_fails(survey *s, cell *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    c->public.failed = 1;
    c->public.passed = 0;
    const occplan_gpu_info *gpu = occplan_gpu_describe(c->public.gpu);
    bool names_file = c->public.kernel && (s->inputs->len > 1 || build_of(c->public.kernel)->file);
    g_ptr_array_add(s->failures, (void *)occplan_survey_text(
                                     s, "%s%s%s%s%s %s", c->public.name, names_file ? " in " : "",
                                     names_file ? c->public.file : "", gpu ? " on " : "",
                                     gpu ? gpu->name : "", what));
}

static void judge_bytes(survey *s, cell *c, const char *what, int64_t bytes, const char *gate,
                        int64_t most)
{
    if (most >= 0 && bytes > most)
        occplan_cell_fails(s, c, "has %" PRId64 " B of %s, above --%s %" PRId64 ".", bytes, what,
                           gate, most);
    else if (most >= 0 && bytes < 0 && !c->public.reason)
        occplan_cell_fails(s, c,
                           "cannot be judged by --%s: the input does not give its %s. A log of "
                           "ptxas -v does, and so does a linked binary from CUDA 12.8 or later.",
                           gate, what);
}

static void judge_memory(survey *s, cell *c)
{
    const gates *g = &c->settings->gates;
    const occplan_kernel *kernel = c->public.kernel;
    judge_bytes(s, c, "spills", kernel ? kernel->spill_bytes : -1, "max-spill", g->max_spill);
    if (g->max_stack >= 0 && kernel && build_of(kernel)->unbounded_stack)
        occplan_cell_fails(s, c,
                           "has a stack that --max-stack cannot bound: it is recursive, or "
                           "calls through a pointer.");
    else
        judge_bytes(s, c, "stack", kernel ? kernel->stack_bytes : -1, "max-stack", g->max_stack);
}

static void judge_blocks(survey *s, cell *c)
{
    const gates *g = &c->settings->gates;
    const occplan_residency *r = c->public.residency;
    if (!gates_count_blocks(g))
        return;
    if (!r)
        occplan_cell_fails(s, c, "cannot be judged. A list of targets has no kernel's figures.");
    else if (r->blocks_per_sm < g->min_blocks)
        occplan_cell_fails(s, c, "has %u per SM, below --min-blocks %" PRId64 ".", r->blocks_per_sm,
                           g->min_blocks);
    else if (!gates_allow(g, r))
        occplan_cell_fails(s, c, "has an occupancy of %.3g, below --min-occupancy %g.",
                           r->occupancy, g->min_occupancy);
    else if (occplan_gates_rest_on_regs(g, occplan_gpu_describe(c->public.gpu), c->public.launch))
        occplan_cell_fails(s, c, "cannot be judged. It depends on the registers; give --regs.");
}

static bool is_accepted_stub(const cell *c)
{
    return c->public.state == OCCPLAN_STATE_STUB && c->settings->accepts_stubs;
}

static void judge_state(survey *s, cell *c)
{
    static const char *const verdicts[] = {[OCCPLAN_STATE_CANNOT_LAUNCH] = "cannot launch",
                                           [OCCPLAN_STATE_JIT] = "cannot be judged",
                                           [OCCPLAN_STATE_NO_IMAGE] = "cannot load",
                                           [OCCPLAN_STATE_UNKNOWN] = "cannot be judged",
                                           [OCCPLAN_STATE_STUB] = "is a stub",
                                           [OCCPLAN_STATE_OLD_DRIVER] = "cannot load"};
    const occplan_finding *reason = c->public.reason;
    if (reason && !is_accepted_stub(c) && (s->baseline || gates_are_given(&c->settings->gates)))
        occplan_cell_fails(s, c, "%s. %s%s%s", verdicts[c->public.state], reason->message,
                           reason->fix ? " " : "", reason->fix ? reason->fix : "");
}

/* The one place where a cell passes. */
static void judge_gates(survey *s, cell *c)
{
    if (!c->public.reason)
        judge_blocks(s, c);
    /* Spills may be known where the other figures are not. */
    if (!c->public.reason || (c->public.state == OCCPLAN_STATE_UNKNOWN && c->shown & SHOWN_IMAGE))
        judge_memory(s, c);
    c->shown |= c->public.failed ? 0 : SHOWN_GATES;
    c->public.passed = c->shown == SHOWN_ALL;
}

static void note_assumption(survey *s, occplan_assumption assumption, finding_code code,
                            const char *what, const char *fix)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    const char *first = NULL;
    for (size_t i = 0; i < s->cells->len; i++) {
        const occplan_cell *c = &cell_at(s->cells, i)->public;
        if (c->assumed & assumption && g_hash_table_add(names, (void *)c->name) && !first)
            first = !c->kernel                    ? "the launch"
                    : is_only_a_target(c->kernel) ? "the list of targets"
                                                  : c->name;
    }
    size_t others = g_hash_table_size(names) - 1;
    if (!first)
        return;
    g_auto(GStrv) forms = occplan_name_forms(first);
    const char *name = forms[FORM_QUALIFIED];
    occplan_findings_add(
        s->findings, code, OCCPLAN_CERTAIN, "For %.60s%s%s, %s", name,
        strlen(name) > 60 ? "..." : "",
        others ? occplan_survey_text(s, " and %zu other kernel%s", others, occplan_plural(others))
               : "",
        what)
        ->fix = fix;
}

static void note_assumptions(survey *s)
{
    note_assumption(
        s, OCCPLAN_ASSUMED_THREADS, CODE_BLOCK_SIZE_ASSUMED,
        "no block size was given. The best one is assumed, so a real launch may do worse.",
        "Give --threads. With occplan check, a project file or --launches can give it for each "
        "kernel.");
    note_assumption(
        s, OCCPLAN_ASSUMED_SMEM, CODE_SMEM_ASSUMED,
        "there may be dynamic shared memory, whose size is unknown. None is assumed.",
        "Give --smem. With occplan check, a project file or --launches can give it for each "
        "kernel.");
    note_assumption(s, OCCPLAN_ASSUMED_TARGET, CODE_TARGET_ASSUMED,
                    "the input names no target. It is assumed to be built for this GPU.", NULL);
    note_assumption(
        s, OCCPLAN_ASSUMED_LINKED, CODE_NOT_LINKED,
        "the code is not linked yet, so what it calls may add registers and shared memory.",
        "Give the linked program or library.");
    note_assumption(
        s, OCCPLAN_ASSUMED_TOOLKIT, CODE_TOOLKIT_ASSUMED,
        "the input does not say which CUDA built it. The driver is assumed to be of the "
        "same major version or later, and no older than any PTX that it must compile.",
        "Give the binary.");
    note_assumption(s, OCCPLAN_ASSUMED_CLUSTER, CODE_CLUSTER_SIZE,
                    "a launch must give a cluster, whose size is unknown.", "Give --cluster.");
    note_assumption(s, OCCPLAN_ASSUMED_REGS, CODE_REGISTERS_ASSUMED,
                    "the driver is assumed to compile the PTX to few enough registers for the "
                    "block, as in its other builds.",
                    "Add __launch_bounds__, or machine code for this GPU.");
}

occplan_status occplan_survey_judge(survey *s, survey_subject subject, occplan_error *error)
{
    for (size_t i = 0; i < s->cells->len; i++)
        judge_state(s, cell_at(s->cells, i));
    s->state_failures = s->failures->len;
    for (size_t i = 0; i < s->cells->len; i++)
        judge_gates(s, cell_at(s->cells, i));
    if (s->baseline)
        TRY_AT(occplan_compare_with_baseline(s, subject, error), error, "--baseline");
    note_assumptions(s);
    size_t passing = 0;
    g_autoptr(GHashTable) partly_judged = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < s->cells->len; i++) {
        const occplan_cell *c = &cell_at(s->cells, i)->public;
        passing += c->passed;
        if (is_partly_judged(c))
            g_hash_table_add(partly_judged, (void *)c->name);
    }
    s->partly_judged = g_hash_table_size(partly_judged);
    s->public = (occplan_survey){.passed = passing && passing == s->cells->len && !s->failures->len,
                                 .cell_count = s->cells->len,
                                 .compared = s->public.compared,
                                 .gate_failures = (const char *const *)s->failures->pdata,
                                 .gate_failure_count = s->failures->len,
                                 .findings = s->findings};
    return OCCPLAN_OK;
}
