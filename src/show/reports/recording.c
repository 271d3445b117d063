/* The report on a run or a timeline: what was refused, what may cost most, and where the time went.
 */
#include "show/reports/usage_rows.h"
#include "support/names.h"

#include <sys/wait.h>

enum {
    TEXT_ROWS = 20,
    PAGE_ROWS = 100,
    REFUSALS_SHOWN = 20,
    SUGGESTIONS_SHOWN = 5
};

typedef struct {
    document *doc;
    const recording *recording;
    const GArray *all_rows;
    size_t rows; /* that are shown */
    GHashTable *names;
} page;

static const char *name_of(const page *p, const char *name)
{
    return g_hash_table_lookup(p->names, name);
}

static const occplan_cell *cell_of_row(const page *p, size_t index)
{
    return g_array_index(p->all_rows, usage_row, index).costliest->public.cell;
}

static void add_headline(const page *p)
{
    document *doc = p->doc;
    const recording *r = p->recording;
    int64_t launches = r->public.launches;
    int64_t refused = 0;
    for (size_t i = 0; i < r->refusals->len; i++)
        refused += occplan_recording_refusal(&r->public, i)->kernel->launches;
    const char *ran = r->public.microseconds > 0
                          ? doc_text(doc, "%" PRId64 " launch%s took %s of GPU time", launches,
                                     occplan_plural_es((uint64_t)launches),
                                     phrase_time(doc, r->public.microseconds))
                          : doc_text(doc, "%" PRId64 " launch%s ran", launches,
                                     occplan_plural_es((uint64_t)launches));
    if (refused)
        doc_headline(doc, TONE_BAD, "CUDA refused %" PRId64 " call%s; %s", refused,
                     occplan_plural((uint64_t)refused), ran);
    else if (r->time) {
        doc_headline(doc, TONE_PLAIN, "%s", phrase_elapsed(doc, r->time));
        doc_paragraph(doc, "%s, added up", ran);
    } else if (launches)
        doc_headline(doc, TONE_PLAIN, "%s", ran);
    else
        doc_headline(doc, TONE_BAD, "Nothing was recorded%s",
                     occplan_findings_at(r->findings, 0)
                         ? ""
                         : ": the program started CUDA, but launched no kernel");
}

static void add_gpus(const page *p)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < p->recording->usages->len; i++) {
        const occplan_cell *c = usage_at(p->recording, i)->public.cell;
        if (!c->gpu || !g_hash_table_add(seen, (void *)occplan_gpu_describe(c->gpu)->name))
            continue;
        const char *planned_for = phrase_gpu(p->doc, c->gpu);
        if (c->kernel->gpu && !strstr(planned_for, c->kernel->gpu))
            doc_paragraph(p->doc, "Recorded on %s, and planned for %s", c->kernel->gpu,
                          planned_for);
        else
            doc_paragraph(p->doc, "On %s", planned_for);
    }
}

static void add_detail(document *doc, const char *label, const char *text)
{
    if (text)
        doc_add(doc, PART_DETAIL, label, doc_text(doc, "%s", text));
}

static void add_refusal(const page *p, const occplan_refusal *refusal)
{
    document *doc = p->doc;
    const occplan_kernel *kernel = refusal->kernel;
    const char *asked =
        build_of(kernel)->recorded->refusal->attribute >= 0
            ? ", setting an attribute"
            : doc_text(doc, "<<<%s, %s, %" PRId64 ">>>%s", phrase_dims(doc, kernel->grid),
                       phrase_dims(doc, kernel->threads), kernel->smem,
                       kernel->cluster.x
                           ? doc_text(doc, " in clusters of %s", phrase_dims(doc, kernel->cluster))
                           : "");
    doc_item(doc, NULL, "%s%s%s", name_of(p, refusal->name), asked,
             kernel->launches > 1 ? doc_text(doc, ", %" PRId64 " times", kernel->launches) : "");
    add_detail(doc, "Error", occplan_findings_at(refusal->findings, 0)->cuda_error);
    const occplan_finding *cause = NULL;
    for (size_t i = 0; (cause = occplan_findings_at(refusal->findings, i)); i++) {
        add_detail(doc, "Cause", cause->message);
        add_detail(doc, "To settle it", cause->experiment);
        add_detail(doc, "Fix", cause->fix);
    }
}

static void add_refusals(const page *p)
{
    size_t count = p->recording->refusals->len;
    if (count)
        doc_heading(p->doc, "Refused");
    for (size_t i = 0; i < MIN(count, REFUSALS_SHOWN); i++)
        add_refusal(p, occplan_recording_refusal(&p->recording->public, i));
    if (count > REFUSALS_SHOWN)
        doc_item(p->doc, NULL, "%zu more are in the --json output.", count - REFUSALS_SHOWN);
}

static const suggestion *suggestion_at(const recording *r, size_t index)
{
    return &g_array_index(r->suggestions, suggestion, index);
}

static const char *phrase_maker(document *doc, const usage *u)
{
    const time_part *part = u->operators->pdata[0];
    return phrase_operator(doc, part->operator_name, part->shapes);
}

static void add_suggestion(const page *p, const suggestion *s)
{
    document *doc = p->doc;
    const occplan_finding *advice = s->finding;
    const char *label = s->share < 0       ? occplan_confidence_name(advice->confidence)
                        : s->share < 0.001 ? "<0.1%"
                                           : phrase_share(doc, s->share);
    bool several = s->sizes > 1;
    if (s->usage)
        doc_item(
            doc, label, "%s%s: %s%c%s", name_of(p, s->usage->public.cell->name),
            s->usage->operators ? doc_text(doc, ", of %s", phrase_maker(doc, s->usage)) : "",
            several ? doc_text(doc, "In the costliest of its %zu launch sizes, ", s->sizes) : "",
            several ? g_ascii_tolower(*advice->message) : *advice->message, advice->message + 1);
    else
        doc_item(doc, label, "%s", advice->message);
    add_detail(doc, "Try", advice->fix);
    add_detail(doc, "Evidence", advice->evidence);
}

static void add_suggestions(const page *p)
{
    const recording *r = p->recording;
    double judged = 0;
    for (size_t i = 0; i < r->usages->len; i++)
        judged += usage_at(r, i)->public.idle_microseconds >= 0 ? usage_at(r, i)->public.share : 0;
    if (!r->time && r->public.microseconds > 0)
        doc_paragraph(
            p->doc,
            "The input has only the kernels' times, so how long the GPU waited is unknown.%s",
            occplan_findings_at(r->findings, 0) && r->is_run
                ? ""
                : " Record again with `occplan run` to see that.");
    if (!r->suggestions->len && judged >= 0.99)
        doc_paragraph(p->doc, "No kernel loses a notable share of the time to a small grid or a "
                              "partly filled last wave.");
    if (r->suggestions->len)
        doc_heading(p->doc, "What to try%s",
                    r->time                      ? ", by the share of the elapsed time at stake"
                    : r->public.microseconds > 0 ? ", by the share of the kernels' time at stake"
                                                 : "");
    for (size_t i = 0; i < MIN(r->suggestions->len, SUGGESTIONS_SHOWN); i++)
        add_suggestion(p, suggestion_at(r, i));
}

static void add_operators(const page *p)
{
    size_t shown = 0;
    for (size_t i = 0; i < p->rows && shown < p->rows / 2 + 1; i++) {
        const usage *u = g_array_index(p->all_rows, usage_row, i).costliest;
        if (!u->operators)
            continue;
        if (!shown++)
            doc_heading(p->doc, "What launched the costliest");
        doc_item(p->doc, NULL, "%s: %s%s", name_of(p, u->public.cell->name),
                 phrase_maker(p->doc, u), u->operators->len > 1 ? ", and others" : "");
    }
}

static void add_notes(const page *p)
{
    const recording *r = p->recording;
    bool headed = occplan_findings_at(r->findings, 0);
    doc_findings(p->doc, "Notes", r->findings);
    for (size_t i = 0; i < p->rows; i++) {
        const occplan_cell *c = cell_of_row(p, i);
        const char *note =
            c->state == OCCPLAN_STATE_CANNOT_LAUNCH ? c->reason->message : c->kernel->note;
        if (note && !headed)
            doc_heading(p->doc, "Notes");
        if (note)
            doc_item(p->doc, NULL, "%s: %s", name_of(p, c->name), note);
        headed = headed || note;
    }
}

void report_recording(document *doc, const recording *r)
{
    g_autoptr(GArray) rows = list_usage_rows(r);
    page p = {doc, r, rows, MIN(rows->len, doc->format == FORMAT_HTML ? PAGE_ROWS : TEXT_ROWS),
              NULL};
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (size_t i = 0; i < MIN(r->suggestions->len, SUGGESTIONS_SHOWN); i++)
        if (suggestion_at(r, i)->usage)
            g_ptr_array_add(shown, (void *)suggestion_at(r, i)->usage->public.cell->name);
    for (size_t i = 0; i < MIN(r->refusals->len, REFUSALS_SHOWN); i++)
        g_ptr_array_add(shown, (void *)occplan_recording_refusal(&r->public, i)->name);
    /* The table decides how long the names are, so it is made first. */
    size_t start = doc->parts->len;
    doc_table *table = p.rows ? report_usage_rows(doc, rows, p.rows) : NULL;
    g_autoptr(GHashTable) names = shorten_names(doc, table, shown, false);
    p.names = names;
    size_t end = doc->parts->len;
    add_headline(&p);
    add_gpus(&p);
    add_refusals(&p);
    if (r->time)
        report_elapsed(doc, r->time);
    add_suggestions(&p);
    doc_move_up(doc, end, start);
    add_operators(&p);
    add_notes(&p);
}

static bool has_own_kernel(const recording *r)
{
    for (size_t i = 0; i < r->usages->len; i++)
        if (!usage_at(r, i)->public.library)
            return true;
    return false;
}

void report_run(document *doc, const inspection *all)
{
    int ending = all->ending;
    if (all->traced)
        report_explanation(doc, all->traced);
    report_recording(doc, all->survey->recording);
    if (has_own_kernel(all->survey->recording))
        doc_paragraph(
            doc, "To try faster launches on the GPU, put `occplan tune --` before the program.");
    if (ending && WIFEXITED(ending))
        doc_paragraph(doc, "The program's exit status was %d.", WEXITSTATUS(ending));
    else if (ending)
        doc_paragraph(doc, "The program was ended by signal %d (%s).", WTERMSIG(ending),
                      g_strsignal(WTERMSIG(ending)));
}
