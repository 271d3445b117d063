/* The report on a run or a timeline: what was refused, what may cost most, and where the time went.
 */
#include "report/kernels.h"

#include "model/residency.h"

enum {
    TEXT_ROWS = 20,
    PAGE_ROWS = 100,
    REFUSALS_SHOWN = 20
};

typedef struct {
    document *doc;
    const recording *recording;
    size_t rows;
    GHashTable *names;
} page;

static const char *name_of(const page *p, const char *name)
{
    return g_hash_table_lookup(p->names, name);
}

static const char *phrase_time(document *doc, double microseconds)
{
    return microseconds >= 999500  ? doc_text(doc, "%.2f s", microseconds / 1e6)
           : microseconds >= 999.5 ? doc_text(doc, "%.3g ms", microseconds / 1e3)
                                   : doc_text(doc, "%.3g us", microseconds);
}

static const char *phrase_share(document *doc, double share)
{
    return share < 0 ? "-" : doc_text(doc, "%.1f%%", 100 * share);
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
        const char *planned = phrase_gpu(p->doc, c->gpu);
        if (c->kernel->gpu && !strstr(planned, c->kernel->gpu))
            doc_paragraph(p->doc, "Recorded on %s, and planned for %s", c->kernel->gpu, planned);
        else
            doc_paragraph(p->doc, "On %s", planned);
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
            doc_paragraph(
                doc,
                "No kernel can lose as much as 1%% of the time to a small grid or a last wave.");
        return;
    }
    doc_heading(doc, "Where idle SMs can cost most (a bound, not a promise)");
    const occplan_lead *lead = NULL;
    for (size_t i = 0; (lead = occplan_recording_lead(&r->public, i)); i++) {
        doc_item(doc, NULL, "%s: at most %s of the time, %s%s. %s",
                 name_of(p, lead->usage->cell->name), phrase_share(doc, lead->share),
                 phrase_time(doc, lead->idle_microseconds),
                 lead->usage_count > 1
                     ? doc_text(doc, ", over %zu launch sizes, of which this costs most",
                                lead->usage_count)
                     : "",
                 lead->usage->advice->message);
        add_detail(doc, "Try", lead->usage->advice->fix);
    }
}

/* The first, since the table is wide enough as it is. */
static const char *phrase_first_limiter(document *doc, uint32_t limiters)
{
    return phrase_resource(doc, (occplan_resource)g_bit_nth_lsf(limiters, -1));
}

static void add_row(const page *p, doc_table *table, const usage *u, bool local_memory)
{
    document *doc = p->doc;
    const occplan_cell *c = u->public.cell;
    const occplan_kernel *kernel = c->kernel;
    const occplan_residency *residency = kernel->threads.x ? c->residency : NULL;
    table_cell(table, "%s", phrase_share(doc, u->public.share));
    table_cell(table, "%s", name_of(p, c->name));
    table_cell(table, "%" PRId64, kernel->launches);
    table_cell(table, "%s",
               phrase_count(doc, kernel->grid.x
                                     ? (int64_t)MIN(occplan_dim3_count(kernel->grid), INT64_MAX)
                                     : -1));
    table_cell(table, "%s",
               phrase_count(doc, kernel->threads.x
                                     ? (int64_t)MIN(occplan_dim3_count(kernel->threads), INT64_MAX)
                                     : -1));
    table_cell(table, "%s", phrase_count(doc, kernel->regs));
    table_cell(
        table, "%s",
        phrase_count(doc, kernel->smem < 0 ? -1 : kernel->smem + MAX(kernel->static_smem, 0)));
    if (local_memory)
        table_cell(table, "%s", phrase_count(doc, kernel->stack_bytes));
    table_cell(table, "%s", phrase_count(doc, residency ? (int64_t)residency->blocks_per_sm : -1));
    table_cell(table, "%s", residency ? doc_text(doc, "%.0f%%", 100 * residency->occupancy) : "-");
    table_cell(table, "%s",
               !residency              ? "-"
               : residency->launchable ? phrase_first_limiter(doc, residency->limiters)
                                       : "cannot launch");
    table_cell(table, "%s",
               u->public.waves < 0
                   ? "-"
                   : doc_text(doc, u->public.waves < 10 ? "%.2f" : "%.0f", u->public.waves));
    table_cell(table, "%s", phrase_count(doc, u->public.idle_sms));
    table_cell(table, "%s", u->hint ? u->hint : "-");
    if (residency && !residency->launchable)
        table_tone(table, TONE_BAD);
}

static void add_table(const page *p)
{
    document *doc = p->doc;
    const recording *r = p->recording;
    bool local_memory = false;
    for (size_t i = 0; i < p->rows; i++)
        local_memory |= usage_at(r, i)->public.cell->kernel->stack_bytes > 0;
    doc_heading(doc, r->public.microseconds > 0 ? "Kernels by their share of the time" : "Kernels");
    doc_table *table = local_memory
                           ? doc_new_table(doc, "rlrrrrrrrrlrrl",
                                           "Time|Kernel|Launches|Blocks|Threads|Regs|Smem|Local|"
                                           "Per SM|Occ.|Limited by|Waves|Idle SMs|To try")
                           : doc_new_table(doc, "rlrrrrrrrlrrl",
                                           "Time|Kernel|Launches|Blocks|Threads|Regs|Smem|Per "
                                           "SM|Occ.|Limited by|Waves|Idle SMs|To try");
    double rest = 0;
    for (size_t i = 0; i < r->usages->len; i++)
        if (i < p->rows)
            add_row(p, table, usage_at(r, i), local_memory);
        else
            rest += MAX(usage_at(r, i)->public.share, 0);
    if (p->rows < r->usages->len)
        doc_paragraph(doc, "%zu more row%s%s in the --json output.", r->usages->len - p->rows,
                      occplan_plural(r->usages->len - p->rows),
                      doc_text(doc, "%s %s",
                               r->public.microseconds > 0 ? doc_text(doc, ", with %s of the time,",
                                                                     phrase_share(doc, rest))
                                                          : "",
                               r->usages->len - p->rows == 1 ? "is" : "are"));
}

static void add_notes(const page *p)
{
    const recording *r = p->recording;
    bool headed = occplan_findings_at(r->findings, 0);
    doc_findings(p->doc, "Notes", r->findings);
    for (size_t i = 0; i < p->rows; i++) {
        const occplan_cell *c = usage_at(r, i)->public.cell;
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
    page p = {doc, r, MIN(r->usages->len, doc->format == FORMAT_HTML ? PAGE_ROWS : TEXT_ROWS),
              NULL};
    g_autoptr(GPtrArray) shown = g_ptr_array_new();
    for (size_t i = 0; i < p.rows; i++)
        g_ptr_array_add(shown, (void *)usage_at(r, i)->public.cell->name);
    for (size_t i = 0; i < r->leads->len; i++)
        g_ptr_array_add(shown, (void *)occplan_recording_lead(&r->public, i)->usage->cell->name);
    for (size_t i = 0; i < MIN(r->refusals->len, REFUSALS_SHOWN); i++)
        g_ptr_array_add(shown, (void *)occplan_recording_refusal(&r->public, i)->name);
    g_autoptr(GHashTable) names = p.names = shorten_names(doc, shown);
    add_headline(&p);
    add_gpus(&p);
    add_refusals(&p);
    add_leads(&p);
    if (p.rows)
        add_table(&p);
    add_notes(&p);
}
