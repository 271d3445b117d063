/* The report on a run or a timeline: what was refused, what may cost most, and where the time went.
 */
#include "show/reports/usage_rows.h"

#include <sys/wait.h>

enum {
    TEXT_ROWS = 20,
    PAGE_ROWS = 100,
    REFUSALS_SHOWN = 20,
    ADVICE_SHOWN = 3
};

static const double LEAST_ADVISED_SHARE = 0.01;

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

static const char *phrase_time(document *doc, double microseconds)
{
    return microseconds >= 999500  ? doc_text(doc, "%.2f s", microseconds / 1e6)
           : microseconds >= 999.5 ? doc_text(doc, "%.3g ms", microseconds / 1e3)
                                   : doc_text(doc, "%.3g us", microseconds);
}

static const char *phrase_dims(document *doc, occplan_dim3 dim)
{
    return dim.z != 1   ? doc_text(doc, "%ux%ux%u", dim.x, dim.y, dim.z)
           : dim.y != 1 ? doc_text(doc, "%ux%u", dim.x, dim.y)
                        : doc_text(doc, "%u", dim.x);
}

static const char *es(int64_t count)
{
    return count == 1 ? "" : "es";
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
                                     es(launches), phrase_time(doc, r->public.microseconds))
                          : doc_text(doc, "%" PRId64 " launch%s ran", launches, es(launches));
    if (refused)
        doc_headline(doc, TONE_BAD, "CUDA refused %" PRId64 " call%s; %s", refused,
                     occplan_plural((uint64_t)refused), ran);
    else if (launches)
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

static void add_leads(const page *p)
{
    document *doc = p->doc;
    const recording *r = p->recording;
    double judged = 0;
    for (size_t i = 0; i < r->usages->len; i++)
        judged += usage_at(r, i)->public.idle_microseconds >= 0 ? usage_at(r, i)->public.share : 0;
    if (!r->leads->len) {
        if (judged >= 0.99)
            doc_paragraph(doc, "No kernel loses a notable share of the time to a small grid or a "
                               "partly filled last wave.");
        return;
    }
    doc_heading(doc, "Kernels that may lose the most time to idle SMs (upper bounds)");
    const occplan_lead *lead = NULL;
    for (size_t i = 0; (lead = occplan_recording_lead(&r->public, i)); i++) {
        const char *message = lead->usage->advice->message;
        bool several = lead->usage_count > 1;
        doc_item(
            doc, NULL, "%s: at most %s of the time, or %s. %s%c%s",
            name_of(p, lead->usage->cell->name), phrase_share(doc, lead->share),
            phrase_time(doc, lead->idle_microseconds),
            several ? doc_text(doc, "In the costliest of its %zu launch sizes, ", lead->usage_count)
                    : "",
            several ? g_ascii_tolower(*message) : *message, message + 1);
        add_detail(doc, "Try", lead->usage->advice->fix);
    }
}

/* Idle SMs have their own section, and the rest of the table has only a hint. */
static void add_advice(const page *p)
{
    size_t count = 0;
    for (size_t i = 0; i < p->rows && count < ADVICE_SHOWN; i++) {
        const usage_row *row = &g_array_index(p->all_rows, usage_row, i);
        const occplan_finding *advice = row->costliest->public.advice;
        finding_code code = advice ? occplan_code_of(advice) : CODE_AS_EXPECTED;
        if ((code != CODE_BLOCK_RATE && code != CODE_WORTH_TIMING && code != CODE_MORE_WARPS) ||
            (row->share >= 0 && row->share < LEAST_ADVISED_SHARE))
            continue;
        if (!count++)
            doc_heading(p->doc, "Worth timing");
        doc_item(p->doc, occplan_confidence_name(advice->confidence), "%s: %s",
                 name_of(p, cell_of_row(p, i)->name), advice->message);
        add_detail(p->doc, "Try", advice->fix);
        add_detail(p->doc, "Evidence", advice->evidence);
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
    for (size_t i = 0; i < r->leads->len; i++)
        g_ptr_array_add(shown, (void *)occplan_recording_lead(&r->public, i)->usage->cell->name);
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
    add_leads(&p);
    add_advice(&p);
    doc_move_up(doc, end, start);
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
