/* The table of `occplan inspect`. */
#include "report/kernels.h"

enum {
    NAME_WIDTH = 44,
    NOTES_SHOWN = 20
};

typedef struct {
    document *doc;
    doc_table *table;
    GHashTable *names; /* as shown, by the whole name */
    GHashTable *gains; /* as shown, by outcome */
    bool local_memory; /* whether any kernel has some */
    size_t refused, unplanned, unsized, notes;
} kernel_report;

/* Template arguments at the end often are all that tells two kernels apart. */
const char *phrase_kernel(document *doc, const char *demangled)
{
    g_autofree char *valid = g_utf8_make_valid(demangled, -1);
    char *name = valid + (g_str_has_prefix(valid, "void ") ? 5 : 0);
    char *parameters = g_str_has_suffix(name, ")") ? strrchr(name, '(') : NULL;
    if (g_utf8_strlen(name, -1) > NAME_WIDTH && parameters && parameters > name)
        *parameters = '\0';
    glong length = g_utf8_strlen(name, -1);
    if (length <= NAME_WIDTH)
        return doc_text(doc, "%s", name);
    return doc_text(doc, "%.*s...%s", (int)(g_utf8_offset_to_pointer(name, NAME_WIDTH - 19) - name),
                    name, g_utf8_offset_to_pointer(name, length - 16));
}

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

static void add_kernel(kernel_report *report, const cell *c)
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

void report_inspection(document *doc, const survey *s)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) gains = g_hash_table_new(NULL, NULL);
    kernel_report report = {.doc = doc, .names = names, .gains = gains};
    size_t count = s->listed->len;
    for (size_t i = 0; i < count; i++) {
        const occplan_kernel *kernel = cell_at(s->listed, i)->public.kernel;
        report.local_memory |= kernel->spill_bytes > 0 || kernel->stack_bytes > 0;
    }
    doc_part *headline = doc_add(doc, PART_HEADLINE, NULL, "");
    if (report.local_memory)
        report.table = doc_new_table(
            doc, "llrrrrrrrll",
            "Kernel|CC|Regs|Smem|Spills|Stack|Threads|Per SM|Occupancy|Limited by|To gain a block");
    else if (count)
        report.table = doc_new_table(
            doc, "llrrrrrll",
            "Kernel|CC|Regs|Smem|Threads|Per SM|Occupancy|Limited by|To gain a block");
    for (size_t i = 0; i < count; i++)
        add_kernel(&report, cell_at(s->listed, i));
    headline->tone = report.refused ? TONE_BAD : TONE_PLAIN;
    headline->text = doc_text(
        doc, "%zu kernel%s%s", count, occplan_plural(count),
        report.refused ? doc_text(doc, ", of which %zu cannot launch", report.refused) : "");
    add_footnotes(&report);
    for (size_t i = 0; i < s->inputs->len; i++) {
        const survey_input *input = s->inputs->pdata[i];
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
