/* The gates. What cannot be judged never passes. */
#include "answers/gates/baseline.h"

#include "readers/kernel_names.h"
#include "support/names.h"

void occplan_cell_fails(survey *s, cell *c, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *what = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    c->public.failed = 1;
    const occplan_gpu_info *gpu = occplan_gpu_describe(c->public.gpu);
    g_ptr_array_add(s->failures,
                    (void *)occplan_survey_text(s, "%s%s%s %s", c->public.name, gpu ? " on " : "",
                                                gpu ? gpu->name : "", what));
}

static void judge_bytes(survey *s, cell *c, const char *what, int64_t bytes, const char *gate,
                        int64_t most)
{
    if (most >= 0 && bytes < 0)
        occplan_cell_fails(s, c,
                           "cannot be judged by --%s: the input does not give its %s. A log of "
                           "ptxas -v does, and so does a binary from CUDA 12.8 or later.",
                           gate, what);
    else if (most >= 0 && bytes > most)
        occplan_cell_fails(s, c, "has %" PRId64 " B of %s, above --%s %" PRId64 ".", bytes, what,
                           gate, most);
}

static void judge_figures(survey *s, cell *c)
{
    const gates *g = &c->settings->gates;
    const occplan_residency *r = c->public.residency;
    const occplan_kernel *kernel = c->public.kernel;
    if (r->blocks_per_sm < g->min_blocks)
        occplan_cell_fails(s, c, "has %u per SM, below --min-blocks %" PRId64 ".", r->blocks_per_sm,
                           g->min_blocks);
    else if (!gates_allow(g, r))
        occplan_cell_fails(s, c, "has an occupancy of %.3g, below --min-occupancy %g.",
                           r->occupancy, g->min_occupancy);
    judge_bytes(s, c, "spills", kernel ? kernel->spill_bytes : -1, "max-spill", g->max_spill);
    judge_bytes(s, c, "stack", kernel ? kernel->stack_bytes : -1, "max-stack", g->max_stack);
}

static void judge_state(survey *s, cell *c)
{
    static const char *const verdicts[] = {[OCCPLAN_STATE_CANNOT_LAUNCH] = "cannot launch",
                                           [OCCPLAN_STATE_JIT] = "cannot be judged",
                                           [OCCPLAN_STATE_NO_IMAGE] = "cannot load",
                                           [OCCPLAN_STATE_UNKNOWN] = "cannot be judged"};
    const occplan_finding *reason = c->public.reason;
    if (reason && (s->baseline || gates_are_given(&c->settings->gates)))
        occplan_cell_fails(s, c, "%s. %s%s%s", verdicts[c->public.state], reason->message,
                           reason->fix ? " " : "", reason->fix ? reason->fix : "");
}

static void note_assumption(survey *s, occplan_assumption assumption, finding_code code,
                            const char *what, const char *fix)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    const char *first = NULL;
    for (size_t i = 0; i < s->cells->len; i++) {
        const occplan_cell *c = &cell_at(s->cells, i)->public;
        if (c->assumed & assumption && g_hash_table_add(names, (void *)c->name) && !first)
            first = c->kernel ? c->name : "the launch";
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
        "the source file uses dynamic shared memory, whose size is unknown. None is assumed.",
        "Give --smem. With occplan check, a project file or --launches can give it for each "
        "kernel.");
    note_assumption(s, OCCPLAN_ASSUMED_TARGET, CODE_TARGET_ASSUMED,
                    "the input names no target. It is assumed to be built for this GPU.", NULL);
    note_assumption(
        s, OCCPLAN_ASSUMED_LINKED, CODE_NOT_LINKED,
        "the code is not linked yet, so what it calls may add registers and shared memory.",
        "Give the linked program or library.");
}

occplan_status occplan_survey_judge(survey *s, survey_subject subject, occplan_error *error)
{
    bool troubled = false;
    for (size_t i = 0; i < s->cells->len; i++) {
        judge_state(s, cell_at(s->cells, i));
        troubled = troubled || is_trouble(&cell_at(s->cells, i)->public);
    }
    s->state_failures = s->failures->len;
    for (size_t i = 0; i < s->cells->len; i++)
        if (!cell_at(s->cells, i)->public.reason)
            judge_figures(s, cell_at(s->cells, i));
    if (s->baseline)
        TRY_AT(occplan_compare_with_baseline(s, subject, error), error, "--baseline");
    note_assumptions(s);
    s->public = (occplan_survey){.passed = !troubled && !s->failures->len,
                                 .cell_count = s->cells->len,
                                 .compared = s->public.compared,
                                 .gate_failures = (const char *const *)s->failures->pdata,
                                 .gate_failure_count = s->failures->len,
                                 .findings = s->findings};
    return OCCPLAN_OK;
}
