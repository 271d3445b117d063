#include "report/kernels.h"

enum {
    NAME_WIDTH = 44,
    NOTES_SHOWN = 20
};

kernel_report report_kernels_begin(document *doc)
{
    kernel_report report = {.doc = doc,
                            .headline = doc_add(doc, PART_HEADLINE, NULL, ""),
                            .names = g_hash_table_new(g_str_hash, g_str_equal)};
    report.table =
        doc_new_table(doc, "llrrrrrll",
                      "Kernel|CC|Regs|Smem|Threads|Per SM|Occupancy|Limited by|To gain a block");
    return report;
}

void kernel_report_clear(kernel_report *report)
{
    g_clear_pointer(&report->names, g_hash_table_unref);
}

/* Template arguments at the end often are all that tells two kernels apart. */
static const char *short_name(document *doc, const char *symbol)
{
    g_autofree char *demangled = occplan_demangle(symbol);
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

static void gain_cell(doc_table *table, const occplan_plan *plan)
{
    if (plan->residency->occupancy >= 1) {
        table_cell(table, "the SM is full");
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (size_t i = 0; plan->gain_count && i < plan->gains[0]->change_count; i++)
        g_string_append_printf(text, "%s%s %" PRId64, i ? ", " : "", plan->gains[0]->changes[i].key,
                               plan->gains[0]->changes[i].to);
    g_string_replace(text, "cluster 0", "no cluster", 1);
    table_cell(table, "%s", text->len ? text->str : "-");
}

static void add_note(kernel_report *report, const occplan_kernel *kernel, const char *note)
{
    if (!note || report->notes++ >= NOTES_SHOWN)
        return;
    if (report->notes == 1)
        doc_heading(report->doc, "Notes");
    g_autofree char *name = occplan_demangle(kernel->symbol);
    doc_item(report->doc, NULL, "%.100s: %s", name, note);
}

static void plan_cells(kernel_report *report, const occplan_kernel *kernel,
                       const occplan_plan *plan)
{
    doc_table *table = report->table;
    const occplan_residency *r = plan->residency;
    table_cell(table, "%" PRIu64 "%s", occplan_dim3_count(plan->launch->threads),
               plan->threads_chosen ? "*" : "");
    table_cell(table, "%u", r->blocks_per_sm);
    table_cell(table, "%.0f%%", 100 * r->occupancy);
    table_cell(table, "%s",
               r->launchable ? phrase_limiters(report->doc, r->limiters) : "cannot launch");
    gain_cell(table, plan);
    report->unsized += plan->threads_chosen;
    if (r->launchable)
        return;
    report->refused++;
    table_tone(table, TONE_BAD);
    add_note(report, kernel, occplan_findings_at(plan->findings, 0)->message);
}

void report_kernel(kernel_report *report, const occplan_kernel *kernel, const occplan_gpu *gpu,
                   const occplan_plan *plan)
{
    document *doc = report->doc;
    int64_t smem =
        CLAMP(kernel->static_smem, 0, INT64_MAX / 2) + CLAMP(kernel->smem, 0, INT64_MAX / 2);
    report->count++;
    const char *name = g_hash_table_lookup(report->names, kernel->symbol);
    if (!name)
        g_hash_table_insert(report->names, (void *)kernel->symbol,
                            (void *)(name = short_name(doc, kernel->symbol)));
    table_cell(report->table, "%s", name);
    table_cell(report->table, "%s",
               kernel->arch ? kernel->arch
               : gpu        ? occplan_gpu_describe(gpu)->arch->name
                            : "-");
    table_cell(report->table, "%s",
               phrase_count(doc, plan && plan->launch->regs ? plan->launch->regs : kernel->regs));
    smem = plan ? (int64_t)MIN(plan->launch->smem + plan->launch->static_smem, INT64_MAX) : smem;
    table_cell(report->table, "%s",
               phrase_count(doc, smem || kernel->static_smem >= 0 ? smem : -1));
    add_note(report, kernel, kernel->note);
    if (kernel->spill_bytes > 0)
        add_note(report, kernel,
                 doc_text(doc, "It spills %" PRId64 " B of registers to local memory.",
                          kernel->spill_bytes));
    if (plan) {
        plan_cells(report, kernel, plan);
        return;
    }
    report->unplanned++;
    while (report->table->cells->len % report->table->columns)
        table_cell(report->table, "-");
}

void report_kernels_end(kernel_report *report)
{
    document *doc = report->doc;
    report->headline->tone = report->refused ? TONE_BAD : TONE_PLAIN;
    report->headline->text = doc_text(
        doc, "%zu kernel%s%s", report->count, occplan_plural(report->count),
        report->refused ? doc_text(doc, ", of which %zu cannot launch", report->refused) : "");
    if (report->count == 0)
        g_ptr_array_remove_index(doc->parts, 1);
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
