/* The table of `occplan inspect`. */
#include "report/kernels.h"

enum {

    NOTES_SHOWN = 20
};

typedef struct {
    document *doc;
    doc_table *table;
    GHashTable *names; /* as shown, by the whole name */
    GHashTable *gains; /* as shown, by outcome */
    bool local_memory; /* whether any kernel has some */
    bool folded;       /* whether any row stands for several launches */
    size_t refused, unplanned, unsized, notes;
} kernel_report;

const char *phrase_state(document *doc, occplan_state state)
{
    return g_strdelimit((char *)doc_text(doc, "%s", occplan_state_name(state)), "_", ' ');
}

static const char *phrase_gain(document *doc, const outcome *o)
{
    g_autoptr(occplan_plan) plan = NULL;
    if (o->residency.occupancy >= 1)
        return "the SM is full";
    if (occplan_plan_launch(o->gpu, &o->launch, &plan, NULL) != OCCPLAN_OK || !plan->gain_count)
        return "-";
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; i < plan->gains[0]->change_count; i++)
        g_string_append_printf(text, "%s%s %" PRId64, i ? ", " : "", plan->gains[0]->changes[i].key,
                               plan->gains[0]->changes[i].to);
    g_string_replace(text, "cluster 0", "no cluster", 1);
    return doc_text(doc, "%s", text->str);
}

static void add_note(kernel_report *report, const cell *c, const char *note)
{
    if (!note || report->notes++ >= NOTES_SHOWN)
        return;
    if (report->notes == 1)
        doc_heading(report->doc, "Notes");
    doc_item(report->doc, NULL, "%.100s: %s", c->public.name, note);
}

static void add_outcome(kernel_report *report, const cell *c)
{
    doc_table *table = report->table;
    const outcome *o = c->outcome;
    const occplan_residency *r = &o->residency;
    const char *gain = g_hash_table_lookup(report->gains, o);
    if (!gain)
        g_hash_table_insert(report->gains, (void *)o, (void *)(gain = phrase_gain(report->doc, o)));
    table_cell(table, "%u%s", o->threads, o->launch.threads.x ? "" : "*");
    table_cell(table, "%u", r->blocks_per_sm);
    table_cell(table, "%.0f%%", 100 * r->occupancy);
    table_cell(table, "%s",
               r->launchable ? phrase_limiters(report->doc, r->limiters) : "cannot launch");
    table_cell(table, "%s", gain);
    report->unsized += !o->launch.threads.x;
    if (r->launchable)
        return;
    report->refused++;
    table_tone(table, TONE_BAD);
    add_note(report, c, o->refusal->message);
}

static void add_kernel(kernel_report *report, const cell *c, size_t launches)
{
    document *doc = report->doc;
    doc_table *table = report->table;
    const occplan_kernel *kernel = c->public.kernel;
    const occplan_launch *launch = c->outcome ? &c->outcome->launch : NULL;
    int64_t smem = launch ? (int64_t)MIN(launch->smem + launch->static_smem, INT64_MAX)
                          : CLAMP(kernel->static_smem, 0, INT64_MAX / 2) +
                                CLAMP(kernel->smem, 0, INT64_MAX / 2);
    const char *name = g_hash_table_lookup(report->names, c->public.name);
    if (!name)
        g_hash_table_insert(report->names, (void *)c->public.name,
                            (void *)(name = phrase_kernel(doc, c->public.name)));
    table_cell(table, "%s", name);
    if (report->folded)
        table_cell(table, "%zu", launches);
    table_cell(table, "%s",
               kernel->arch    ? kernel->arch
               : c->public.gpu ? occplan_gpu_describe(c->public.gpu)->arch->name
                               : "-");
    table_cell(table, "%s",
               phrase_count(doc, launch && launch->regs ? launch->regs : kernel->regs));
    table_cell(table, "%s", phrase_count(doc, smem || kernel->static_smem >= 0 ? smem : -1));
    if (report->local_memory) {
        table_cell(table, "%s", phrase_count(doc, kernel->spill_bytes));
        table_cell(table, "%s", phrase_count(doc, kernel->stack_bytes));
    }
    add_note(report, c, kernel->note);
    if (launch) {
        add_outcome(report, c);
        return;
    }
    report->unplanned++;
    while (table->cells->len % table->columns)
        table_cell(table, "-");
}

static void add_footnotes(const kernel_report *report)
{
    document *doc = report->doc;
    if (report->notes > NOTES_SHOWN)
        doc_item(doc, NULL, "%zu more notes are in the --json output.",
                 report->notes - NOTES_SHOWN);
    if (report->unsized)
        doc_paragraph(doc, "* The best block size, so the occupancy is a ceiling. Give yours with "
                           "--threads, and dynamic shared memory with --smem.");
    if (report->unplanned)
        doc_paragraph(
            doc, "The input does not say which GPU. To plan for one, add --gpu NAME or --arch CC.");
}

typedef struct {
    const cell *cell;
    size_t launches;
} kernel_row;

/* A profile lists a kernel once for each launch. Those that would read alike share a row. */
static GArray *list_rows(const survey *s, size_t first)
{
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
        if (place) {
            g_array_index(rows, kernel_row, place - 1).launches++;
            continue;
        }
        g_array_append_vals(rows, &(kernel_row){c, 1}, 1);
        if (key)
            g_hash_table_insert(places, g_steal_pointer(&key), GSIZE_TO_POINTER(rows->len));
    }
    return rows;
}

static void report_builds(document *doc, const survey *s, size_t first)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) gains = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) rows = list_rows(s, first);
    size_t count = rows->len;
    kernel_report report = {
        .doc = doc, .names = names, .gains = gains, .folded = first + count < s->listed->len};
    for (size_t i = first; i < s->listed->len; i++) {
        const occplan_kernel *kernel = cell_at(s->listed, i)->public.kernel;
        report.local_memory |= kernel->spill_bytes > 0 || kernel->stack_bytes > 0;
    }
    doc_part *headline = doc_add(doc, PART_HEADLINE, NULL, "");
    if (count)
        report.table = doc_new_table(
            doc,
            doc_text(doc, "l%slrr%srrrll", report.folded ? "r" : "",
                     report.local_memory ? "rr" : ""),
            doc_text(doc,
                     "Kernel|%sCC|Regs|Smem|%sThreads|Per SM|Occupancy|Limited by|To gain a block",
                     report.folded ? "Launches|" : "", report.local_memory ? "Spills|Stack|" : ""));
    for (size_t i = 0; i < count; i++)
        add_kernel(&report, g_array_index(rows, kernel_row, i).cell,
                   g_array_index(rows, kernel_row, i).launches);
    headline->tone = report.refused ? TONE_BAD : TONE_PLAIN;
    headline->text = doc_text(
        doc, "%zu kernel%s%s%s", count, occplan_plural(count),
        report.folded ? doc_text(doc, " in %zu launches", s->listed->len - first) : "",
        report.refused ? doc_text(doc, ", of which %zu cannot launch", report.refused) : "");
    add_footnotes(&report);
}

void report_inspection(document *doc, const survey *s)
{
    size_t recorded = s->recording ? s->recording->usages->len : 0;
    if (s->recording)
        report_recording(doc, s->recording);
    if (!s->recording || recorded < s->listed->len)
        report_builds(doc, s, recorded);
    for (size_t i = 0; i < s->inputs->len; i++) {
        const survey_input *input = s->inputs->pdata[i];
        if (!input->is_recording)
            doc_findings(doc, input->path, input->kernels->findings);
    }
    if (s->gated)
        report_gates(doc, s);
}

void report_local_memory(document *doc, const char *name, const occplan_kernel *kernel)
{
    if (kernel->spill_bytes <= 0 && kernel->stack_bytes <= 0)
        return;
    doc_heading(doc, "Local memory of %s", phrase_kernel(doc, name));
    if (kernel->stack_bytes >= 0)
        doc_item(doc, NULL, "Stack: %" PRId64 " B for each thread.", kernel->stack_bytes);
    doc_item(doc, NULL, "Spills: %s.",
             kernel->spill_bytes < 0 ? "unknown"
             : kernel->spill_bytes   ? doc_text(doc, "%" PRId64 " B of stores", kernel->spill_bytes)
                                     : "none");
}
