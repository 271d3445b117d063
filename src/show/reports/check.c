/* `occplan check`: the verdict, the files, the problems, then the matrix. */
#include "show/reports/matrix.h"

#include "model/arithmetic.h"
#include "readers/targets.h"

enum {
    PROBLEMS_SHOWN = 6,
    FAILURES_SHOWN = 8,
    KERNELS_NAMED = 2,
    FILES_NAMED = 8
};

/* The cells that have one reason. */
typedef struct {
    const occplan_cell *first;
    const char *real_on; /* for stubs */
    GPtrArray *gpus, *files;
    const char *names[KERNELS_NAMED];
    const char *last_name;
    size_t kernels;
    bool mixed, mixed_fixes; /* its kernels were built for different targets */
} problem;

static void problem_free(gpointer data)
{
    g_ptr_array_unref(((problem *)data)->gpus);
    g_ptr_array_unref(((problem *)data)->files);
    g_free(data);
}

static int by_weight(gconstpointer a, gconstpointer b)
{
    const problem *left = *(problem *const *)a;
    const problem *right = *(problem *const *)b;
    int worse =
        occplan_state_severity(right->first->state) - occplan_state_severity(left->first->state);
    return worse ? worse : THREE_WAY(right->kernels, left->kernels);
}

static GPtrArray *gather_problems(const survey *s)
{
    GPtrArray *problems = g_ptr_array_new_with_free_func(problem_free);
    g_autoptr(GHashTable) by_reason = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < s->cells->len; i++) {
        const occplan_cell *c = &cell_at(s->cells, i)->public;
        if (!c->reason || !is_trouble(c))
            continue;
        /* One flag mends all that lack an image for one architecture. */
        const char *real_on = c->state == OCCPLAN_STATE_STUB ? cell_at(s->cells, i)->real_on : NULL;
        const void *key = real_on ? real_on
                          : c->state == OCCPLAN_STATE_NO_IMAGE
                              ? g_intern_string(occplan_gpu_describe(c->gpu)->arch->name)
                              : (const void *)c->reason;
        problem *p = g_hash_table_lookup(by_reason, key);
        if (!p) {
            g_hash_table_insert(by_reason, (void *)key, p = g_new(problem, 1));
            *p = (problem){c, real_on, .gpus = g_ptr_array_new(), .files = g_ptr_array_new()};
            g_ptr_array_add(problems, p);
        }
        if (!p->files->len || p->files->pdata[p->files->len - 1] != c->file)
            g_ptr_array_add(p->files, (void *)c->file);
        if (!g_ptr_array_find(p->gpus, c->gpu, NULL))
            g_ptr_array_add(p->gpus, (void *)c->gpu);
        if (c->name != p->last_name && p->kernels++ < KERNELS_NAMED)
            p->names[p->kernels - 1] = c->name;
        p->last_name = c->name;
        p->mixed |= c->reason != p->first->reason;
        p->mixed_fixes |= g_strcmp0(c->reason->fix, p->first->reason->fix) != 0;
    }
    g_ptr_array_sort(problems, by_weight);
    return problems;
}

static bool has_only_targets(const survey *s)
{
    return s->inputs->len == 1 && s->cells->len &&
           is_only_a_target(cell_at(s->cells, 0)->public.kernel);
}

static void report_targets(document *doc, const survey *s)
{
    doc_heading(doc, "What each GPU loads");
    doc_table *table = doc_new_table(doc, "llll", "GPU|CC|State|Code");
    for (size_t i = 0; i < s->cells->len; i++) {
        const cell *c = cell_at(s->cells, i);
        const occplan_gpu_info *gpu = occplan_gpu_describe(c->public.gpu);
        const char *name = c->public.kernel->target + strlen("sm_");
        table_cell(table, "%s", gpu->id);
        table_cell(table, "%s", gpu->arch->name);
        table_cell(table, "%s", phrase_state(doc, c->public.state));
        if (c->shown & SHOWN_IMAGE)
            table_cell(table, "%s_%s",
                       g_str_equal(c->public.kernel->format, "target") ? "sm" : "compute", name);
        else
            table_cell(table, "-");
        table_tone(table, c->public.passed ? TONE_PLAIN : TONE_BAD);
    }
}

static const char *phrase_reason(document *doc, const problem *p)
{
    if (!p->mixed)
        return p->first->reason->message;
    if (!p->real_on)
        return doc_text(doc, "There is no image for %s.",
                        occplan_gpu_describe(p->first->gpu)->arch->name);
    return doc_text(doc, "The body was compiled out. It is real for %s.",
                    *p->real_on ? p->real_on : "no target of this file");
}

static const char *phrase_files(document *doc, const GPtrArray *files)
{
    const char *list = " in";
    for (size_t i = 0; i < MIN(files->len, FILES_NAMED); i++)
        list = doc_text(doc, "%s%s %s", list, i ? "," : "", (const char *)files->pdata[i]);
    return files->len > FILES_NAMED
               ? doc_text(doc, "%s and %u other files", list, files->len - FILES_NAMED)
               : list;
}

static void report_problem(document *doc, const survey *s, const problem *p)
{
    const char *kernels = has_only_targets(s) ? "The list" : phrase_kernel(doc, p->names[0]);
    if (p->kernels == KERNELS_NAMED)
        kernels = doc_text(doc, "%s and %s", kernels, phrase_kernel(doc, p->names[1]));
    else if (p->kernels > KERNELS_NAMED)
        kernels = doc_text(doc, "%s and %zu other kernels", kernels, p->kernels - 1);
    size_t all_gpus = s->gpus->len;
    doc_item(doc, phrase_state(doc, p->first->state), "%s%s, on %s: %s%s", kernels,
             has_many_files(s) ? phrase_files(doc, p->files) : "",
             p->gpus->len == all_gpus && all_gpus > 2 ? "every GPU" : phrase_gpu_ids(doc, p->gpus),
             phrase_reason(doc, p),
             p->first->state == OCCPLAN_STATE_JIT ? " So the gates cannot be judged." : "");
    const char *fix = !p->mixed_fixes ? p->first->reason->fix
                      : p->real_on ? "If they are never launched there, accept them with --stubs "
                                     "accept or in the project file."
                                   : "It depends on the kernel; see --json.";
    if (fix)
        doc_add(doc, PART_DETAIL, "Fix", doc_text(doc, "%s", fix));
}

/* Those of cells with a reason are among the problems already. */
static void report_failures(document *doc, const survey *s)
{
    size_t count = s->failures->len - s->state_failures;
    for (size_t i = 0; i < MIN(count, FAILURES_SHOWN); i++)
        doc_item(doc, "gate", "%s", (char *)s->failures->pdata[s->state_failures + i]);
    if (count > FAILURES_SHOWN)
        doc_item(doc, NULL, "%zu more gate failures are in the --json output.",
                 count - FAILURES_SHOWN);
}

static void state_verdict(document *doc, const survey *s, const matrix *m)
{
    size_t kernels = m->rows->len;
    const char *gpus = s->gpus->len == 1 ? occplan_gpu_describe(s->gpus->pdata[0])->id
                                         : doc_text(doc, "%u GPUs", s->gpus->len);
    g_autoptr(GString) line = g_string_new(kernels ? NULL : "its input tells of a failure");
    if (has_only_targets(s))
        g_string_printf(line, "the list of targets on %s", gpus);
    else if (kernels)
        g_string_printf(line, "%zu kernel%s on %s", kernels, occplan_plural(kernels), gpus);
    if (m->troubled && !has_only_targets(s))
        g_string_append_printf(line, ", %zu with a problem", m->troubled);
    if (s->public.passed && m->jitted && !has_only_targets(s))
        g_string_append_printf(line, ", %zu compiled by the driver on at least one GPU", m->jitted);
    if (m->accepted)
        g_string_append_printf(line, ", %zu accepted as a stub on at least one GPU", m->accepted);
    if (s->partly_judged && has_only_targets(s))
        g_string_append(line, ", not judged in full");
    else if (s->partly_judged)
        g_string_append_printf(line, ", %zu not judged in full", s->partly_judged);
    doc_headline(doc, s->public.passed ? TONE_GOOD : TONE_BAD, "The check %s: %s",
                 s->public.passed ? "passes" : "fails", line->str);
    if (s->baseline)
        doc_paragraph(doc, "%zu of the %zu results are in the baseline too%s.", s->public.compared,
                      s->public.cell_count,
                      s->differences->len ? "" : ", and none of their figures has changed");
}

void report_check(document *doc, const checked *result)
{
    const survey *s = result->survey;
    size_t most_rows = result->top ? result->top : usual_rows(doc);
    g_auto(matrix) m = matrix_of(s);
    state_verdict(doc, s, &m);
    report_files(doc, &m, most_rows);
    g_autoptr(GPtrArray) problems = gather_problems(s);
    size_t most_problems = result->top ? result->top : PROBLEMS_SHOWN;
    if (!s->public.passed)
        doc_heading(doc, "Problems");
    doc_findings(doc, NULL, s->faults);
    for (size_t i = 0; i < MIN(problems->len, most_problems); i++)
        report_problem(doc, s, problems->pdata[i]);
    if (problems->len > most_problems)
        doc_item(doc, NULL, "%zu more are shown with --top N, or --json.",
                 problems->len - most_problems);
    report_failures(doc, s);
    report_changes_since_baseline(doc, s, most_rows);
    if (has_only_targets(s))
        report_targets(doc, s);
    else if (m.rows->len)
        report_matrix(doc, &m, has_many_files(s) && !result->top ? most_rows / 2 : most_rows);
    doc_findings(doc, "Notes", s->findings);
}
