/* `occplan check`: the verdict, then the problems, then the matrix. */
#include "show/reports/matrix.h"

enum {
    PROBLEMS_SHOWN = 6,
    FAILURES_SHOWN = 8,
    KERNELS_NAMED = 2
};

/* The cells that have one reason. */
typedef struct {
    const occplan_cell *first;
    GPtrArray *gpus;
    const char *names[KERNELS_NAMED];
    const char *last_name;
    size_t kernels;
    bool mixed; /* its kernels were built for different targets */
} problem;

static void problem_free(gpointer data)
{
    g_ptr_array_unref(((problem *)data)->gpus);
    g_free(data);
}

static int by_weight(gconstpointer a, gconstpointer b)
{
    const problem *left = *(problem *const *)a;
    const problem *right = *(problem *const *)b;
    int worse = state_severity(right->first->state) - state_severity(left->first->state);
    return worse ? worse : (right->kernels > left->kernels) - (right->kernels < left->kernels);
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
        const void *key = c->state == OCCPLAN_STATE_NO_IMAGE
                              ? (const void *)g_intern_string(c->reason->fix)
                              : c->reason;
        problem *p = g_hash_table_lookup(by_reason, key);
        if (!p) {
            g_hash_table_insert(by_reason, (void *)key, p = g_new(problem, 1));
            *p = (problem){.first = c, .gpus = g_ptr_array_new()};
            g_ptr_array_add(problems, p);
        }
        if (!g_ptr_array_find(p->gpus, c->gpu, NULL))
            g_ptr_array_add(p->gpus, (void *)c->gpu);
        if (c->name != p->last_name && p->kernels++ < KERNELS_NAMED)
            p->names[p->kernels - 1] = c->name;
        p->last_name = c->name;
        p->mixed |= c->reason != p->first->reason;
    }
    g_ptr_array_sort(problems, by_weight);
    return problems;
}

static void report_problem(document *doc, const problem *p, size_t all_gpus)
{
    const char *kernels = phrase_kernel(doc, p->names[0]);
    if (p->kernels == KERNELS_NAMED)
        kernels = doc_text(doc, "%s and %s", kernels, phrase_kernel(doc, p->names[1]));
    else if (p->kernels > KERNELS_NAMED)
        kernels = doc_text(doc, "%s and %zu other kernels", kernels, p->kernels - 1);
    const occplan_finding *reason = p->first->reason;
    doc_item(doc, phrase_state(doc, p->first->state), "%s, on %s: %s%s", kernels,
             p->gpus->len == all_gpus && all_gpus > 2 ? "every GPU" : phrase_gpu_ids(doc, p->gpus),
             p->mixed ? doc_text(doc, "There is no image for %s.",
                                 occplan_gpu_describe(p->first->gpu)->arch->name)
                      : reason->message,
             p->first->state == OCCPLAN_STATE_JIT ? " So the gates cannot be judged." : "");
    if (reason->fix)
        doc_add(doc, PART_DETAIL, "Fix", doc_text(doc, "%s", reason->fix));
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
    const char *subject =
        doc_text(doc, "%zu kernel%s on %s", kernels, occplan_plural(kernels), gpus);
    if (!s->public.passed)
        doc_headline(doc, TONE_BAD, "The check fails: %s%s", subject,
                     m->troubled ? doc_text(doc, ", %zu with a problem", m->troubled) : "");
    else
        doc_headline(doc, TONE_GOOD, "The check passes: %s%s", subject,
                     m->jitted
                         ? doc_text(doc, ", %zu compiled from PTX on at least one GPU", m->jitted)
                         : "");
    if (s->baseline)
        doc_paragraph(doc, "%zu of the %zu results are in the baseline too%s.", s->public.compared,
                      s->public.cell_count, s->differences->len ? "" : ", and nothing has changed");
}

void report_check(document *doc, const checked *result)
{
    const survey *s = result->survey;
    size_t most_rows = result->top ? result->top : usual_rows(doc);
    g_auto(matrix) m = matrix_of(s);
    state_verdict(doc, s, &m);
    g_autoptr(GPtrArray) problems = gather_problems(s);
    if (!s->public.passed)
        doc_heading(doc, "Problems");
    for (size_t i = 0; i < MIN(problems->len, PROBLEMS_SHOWN); i++)
        report_problem(doc, problems->pdata[i], s->gpus->len);
    if (problems->len > PROBLEMS_SHOWN)
        doc_item(doc, NULL, "%u more reasons are in the --json output.",
                 problems->len - PROBLEMS_SHOWN);
    report_failures(doc, s);
    report_changes_since_baseline(doc, s, most_rows);
    report_matrix(doc, &m, most_rows);
    doc_findings(doc, "Notes", s->findings);
}
