/* The table of `occplan inspect`. */
#include "show/reports/kernels.h"

enum {
    NOTES_SHOWN = 20,
    TRIES_SHOWN = 5
};

typedef struct {
    document *doc;
    doc_table *table;
    bool local_memory; /* whether any kernel has some */
    bool profiled;     /* whether any has an achieved occupancy */
    bool advises;      /* whether any has something to try */
    bool folded;       /* whether any row stands for several launches */
    size_t refused, unplanned, unsized, notes;
} kernel_report;

typedef struct {
    const cell *cell;
    size_t launches;
    double least_achieved, most_achieved; /* the latter is 0 when no launch has one */
} kernel_row;

static const char *phrase_achieved(document *doc, const kernel_row *row)
{
    if (row->most_achieved <= 0)
        return "-";
    const char *least = doc_text(doc, "%.0f%%", 100 * row->least_achieved);
    const char *most = doc_text(doc, "%.0f%%", 100 * row->most_achieved);
    return g_str_equal(least, most) ? most
                                    : doc_text(doc, "%.0f-%s", 100 * row->least_achieved, most);
}

const char *phrase_state(document *doc, occplan_state state)
{
    return g_strdelimit((char *)doc_text(doc, "%s", occplan_state_name(state)), "_", ' ');
}

static void add_note(kernel_report *report, const cell *c, const char *note)
{
    if (!note || report->notes++ >= NOTES_SHOWN)
        return;
    if (report->notes == 1)
        doc_heading(report->doc, "Notes");
    doc_item(report->doc, NULL, "%.100s: %s", c->public.name, note);
}

static void add_outcome(kernel_report *report, const kernel_row *row)
{
    doc_table *table = report->table;
    const cell *c = row->cell;
    const outcome *o = c->outcome;
    const occplan_residency *r = &o->residency;
    report->advises |= o->plan && o->plan->try_count;
    table_cell(table, "%u%s", o->threads, o->launch.threads.x ? "" : "*");
    table_cell(table, "%u", r->blocks_per_sm);
    table_cell(table, "%.0f%%", 100 * r->occupancy);
    if (report->profiled)
        table_cell(table, "%s", phrase_achieved(report->doc, row));
    table_cell(table, "%s",
               r->launchable ? phrase_limiters(report->doc, r->limiters) : "cannot launch");
    if (r->launchable)
        table_briefly(table, phrase_limiters_briefly(report->doc, r->limiters));
    table_cell(table, "%s", o->plan && o->plan->try_count ? o->plan->tries[0]->brief : "-");
    report->unsized += !o->launch.threads.x;
    if (r->launchable)
        return;
    report->refused++;
    table_tone(table, TONE_BAD);
    add_note(report, c, o->refusal->message);
}

/* Without a plan, there is only what the input itself states. */
static void add_statement(kernel_report *report, const cell *c)
{
    doc_table *table = report->table;
    const occplan_kernel *kernel = c->public.kernel;
    const stated_residency *stated = &build_of(kernel)->stated;
    bool failed =
        c->public.state == OCCPLAN_STATE_CANNOT_LAUNCH || g_str_equal(kernel->format, "error");
    int64_t threads = (int64_t)MIN(occplan_dim3_count(kernel->threads), INT64_MAX);
    table_cell(table, "%s", phrase_count(report->doc, kernel->threads.x ? threads : -1));
    table_cell(
        table, "%s",
        phrase_count(report->doc, stated->blocks_per_sm ? (int64_t)stated->blocks_per_sm : -1));
    table_cell(table, "%s",
               stated->occupancy > 0 ? doc_text(report->doc, "%.0f%%", 100 * stated->occupancy)
                                     : "-");
    if (report->profiled)
        table_cell(table, "-");
    table_cell(table, "%s",
               failed             ? "cannot launch"
               : stated->limiters ? phrase_limiters(report->doc, stated->limiters)
                                  : "-");
    table_cell(table, "-");
    if (failed)
        table_tone(table, TONE_BAD);
    report->refused += failed;
    report->unplanned += !c->public.reason;
}

static uint64_t smem_of(const outcome *o)
{
    occplan_launch sized = o->launch;
    sized.threads = line_of(o->threads);
    return own_smem(&sized);
}

static void add_kernel(kernel_report *report, const kernel_row *row)
{
    const cell *c = row->cell;
    document *doc = report->doc;
    doc_table *table = report->table;
    const occplan_kernel *kernel = c->public.kernel;
    const occplan_launch *launch = c->outcome ? &c->outcome->launch : NULL;
    int64_t smem = launch ? (int64_t)MIN(smem_of(c->outcome), INT64_MAX)
                          : CLAMP(kernel->static_smem, 0, INT64_MAX / 2) +
                                CLAMP(kernel->smem, 0, INT64_MAX / 2);
    table_name(table, c->public.name);
    if (report->folded)
        table_cell(table, "%zu", row->launches);
    table_cell(table, "%s",
               kernel->arch ? kernel->arch
               : c->public.gpu && (launch || !build_of(kernel)->lacks_figures)
                   ? occplan_gpu_describe(c->public.gpu)->arch->name
                   : "-");
    table_cell(table, "%s",
               phrase_count(doc, launch && launch->regs ? launch->regs : kernel->regs));
    table_cell(table, "%s", phrase_count(doc, smem || kernel->static_smem >= 0 ? smem : -1));
    if (report->local_memory) {
        table_cell(table, "%s", phrase_count(doc, kernel->spill_bytes));
        table_cell(table, "%s", phrase_count(doc, kernel->stack_bytes));
    }
    add_note(report, c, kernel->note);
    if (launch)
        add_outcome(report, row);
    else
        add_statement(report, c);
}

static void add_footnotes(const kernel_report *report)
{
    document *doc = report->doc;
    if (report->notes > NOTES_SHOWN)
        doc_item(doc, NULL, "%zu more notes are in the --json output.",
                 report->notes - NOTES_SHOWN);
    if (report->unsized)
        doc_paragraph(
            doc, "* No block size was given, so the best one is shown and the real occupancy may "
                 "be lower. Give yours with --threads, and dynamic shared memory with --smem.");
    if (report->unplanned)
        doc_paragraph(
            doc, "The input does not say which GPU. To plan for one, add --gpu NAME or --arch CC.");
}

static void count_launch(kernel_row *row, const cell *c, bool profiled)
{
    row->launches++;
    if (!profiled)
        return;
    row->least_achieved = MIN(row->least_achieved, c->public.kernel->achieved_occupancy);
    row->most_achieved = MAX(row->most_achieved, c->public.kernel->achieved_occupancy);
}

/* A profile lists a kernel once for each launch. Those that would read alike share a row. */
static GArray *list_rows(const inspection *all, size_t first)
{
    const survey *s = all->survey;
    g_autoptr(GHashTable) places =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    GArray *rows = g_array_new(FALSE, FALSE, sizeof(kernel_row));
    for (size_t i = first; i < s->listed->len; i++) {
        const cell *c = cell_at(s->listed, i);
        const occplan_kernel *k = c->public.kernel;
        const int64_t shown[] = {(intptr_t)k->symbol,
                                 (intptr_t)k->arch,
                                 (intptr_t)k->note,
                                 (intptr_t)c->public.gpu,
                                 k->regs,
                                 k->smem,
                                 k->static_smem,
                                 k->barriers,
                                 k->carveout,
                                 (int64_t)occplan_dim3_count(k->threads),
                                 (int64_t)occplan_dim3_count(k->cluster),
                                 c->public.state};
        g_autoptr(GBytes) key =
            g_str_equal(k->format, "ncu") ? g_bytes_new(shown, sizeof shown) : NULL;
        size_t place = key ? GPOINTER_TO_SIZE(g_hash_table_lookup(places, key)) : 0;
        if (!place) {
            place = g_array_append_vals(rows, &(kernel_row){c, 0, 1, 0}, 1)->len;
            if (key)
                g_hash_table_insert(places, g_steal_pointer(&key), GSIZE_TO_POINTER(place));
        }
        count_launch(&g_array_index(rows, kernel_row, place - 1), c, all->explanations->pdata[i]);
    }
    return rows;
}

static void list_tries(document *doc, const GArray *rows, GHashTable *names)
{
    size_t count = 0;
    for (size_t i = 0; i < rows->len; i++) {
        const cell *c = g_array_index(rows, kernel_row, i).cell;
        const occplan_plan *plan = c->outcome ? c->outcome->plan : NULL;
        if (!plan || !plan->try_count || count++ >= TRIES_SHOWN)
            continue;
        if (count == 1)
            doc_heading(doc, "Worth timing");
        doc_item(doc, occplan_confidence_name(plan->tries[0]->confidence), "%s: %s",
                 (char *)g_hash_table_lookup(names, c->public.name), plan->tries[0]->message);
        if (plan->tries[0]->line)
            doc_add(doc, PART_DETAIL, "Write", doc_text(doc, "`%s`", plan->tries[0]->line));
    }
    doc_paragraph(doc, "For the evidence%s, use `occplan --from FILE --kernel NAME`.",
                  count > TRIES_SHOWN ? " and the other kernels" : " and other changes");
}

static void report_builds(document *doc, const inspection *all, size_t first)
{
    const survey *s = all->survey;
    g_autoptr(GArray) rows = list_rows(all, first);
    size_t count = rows->len;
    kernel_report report = {.doc = doc, .folded = first + count < s->listed->len};
    for (size_t i = first; i < s->listed->len; i++) {
        const occplan_kernel *kernel = cell_at(s->listed, i)->public.kernel;
        report.local_memory |= kernel->spill_bytes > 0 || kernel->stack_bytes > 0;
    }
    for (size_t i = 0; i < count; i++)
        report.profiled |= g_array_index(rows, kernel_row, i).most_achieved > 0;
    doc_part *headline = doc_add(doc, PART_HEADLINE, NULL, "");
    if (count)
        report.table = doc_new_table(
            doc,
            doc_text(doc, "l%slrr%srrr%sll", report.folded ? "r" : "",
                     report.local_memory ? "rr" : "", report.profiled ? "r" : ""),
            doc_text(doc,
                     "Kernel|%sCC|Regs|Smem|%sThreads~Thr.|Per SM|Occupancy~Occ.|%sLimited by|"
                     "Worth timing",
                     report.folded ? "Launches~Calls|" : "",
                     report.local_memory ? "Spills|Stack|" : "",
                     report.profiled ? "Achieved|" : ""));
    for (size_t i = 0; i < count; i++)
        add_kernel(&report, &g_array_index(rows, kernel_row, i));
    if (count)
        report.table->spare = "Stack|Launches|Worth timing|CC|Smem|Spills";
    g_autoptr(GHashTable) names = shorten_names(doc, report.table, NULL, true);
    headline->tone = report.refused ? TONE_BAD : TONE_PLAIN;
    headline->text = doc_text(
        doc, "%zu kernel%s%s%s", count, occplan_plural(count),
        report.folded ? doc_text(doc, " in %zu launches", s->listed->len - first) : "",
        report.refused ? doc_text(doc, ", of which %zu cannot launch", report.refused) : "");
    if (report.advises)
        list_tries(doc, rows, names);
    add_footnotes(&report);
    report_profiled(doc, all, names);
}

static bool has_only_messages(const survey *s)
{
    for (size_t i = 0; i < s->inputs->len; i++)
        if (!((const survey_input *)s->inputs->pdata[i])->kernels->only_messages)
            return false;
    return true;
}

static void state_message(document *doc, const occplan_findings *findings)
{
    static const struct {
        finding_code code;
        bool bad;
        const char *headline;
    } headlines[] = {{CODE_WRONG_TARGET, true, "The build fails because of its target"},
                     {CODE_OLD_DRIVER, true, "The code is too new for what has to load it"},
                     {CODE_STUB, true, "A kernel was compiled out"},
                     {CODE_NO_IMAGE, true, "Code for the GPU is missing"},
                     {CODE_BUILD_FAILED, true, "The build failed"},
                     {CODE_JIT, false, "The build runs from its PTX"},
                     {CODE_LISTED_TARGETS, false, "The text has targets, but no kernel's figures"},
                     {CODE_UNKNOWN_IMAGE, false, "The text does not show whether the build runs"},
                     {CODE_SLOW_CODE, false, "The text has a warning, but no kernel's figures"}};
    for (size_t i = 0; i < G_N_ELEMENTS(headlines); i++)
        if (occplan_code_of(occplan_findings_at(findings, 0)) == headlines[i].code) {
            doc_headline(doc, headlines[i].bad ? TONE_BAD : TONE_PLAIN, "%s",
                         headlines[i].headline);
            return;
        }
    doc_headline(doc, TONE_BAD, "The message gives no figures, but it has a likely cause");
}

void report_inspection(document *doc, const inspection *all)
{
    const survey *s = all->survey;
    size_t recorded = s->recording ? s->recording->usages->len : 0;
    if (s->recording)
        report_recording(doc, s->recording);
    if (!s->listed->len && has_only_messages(s))
        state_message(doc, all->findings);
    else if (!s->recording || recorded < s->listed->len)
        report_builds(doc, all, recorded);
    for (size_t i = 0; i < s->inputs->len; i++) {
        const survey_input *input = s->inputs->pdata[i];
        if (!input->is_recording)
            doc_findings(doc, input->path, input->kernels->findings);
    }
    if (s->gated)
        report_gates(doc, s);
}
