/* What the gates found, and what changed since a baseline. */
#include "show/reports/kernels.h"

enum {
    FAILURES_SHOWN = 50,
    SCREEN_ROWS = 20,
    PAGE_ROWS = 100,
    GPUS_NAMED = 3
};

size_t usual_rows(const document *doc)
{
    return doc->format == FORMAT_TEXT ? SCREEN_ROWS : PAGE_ROWS;
}

/* One difference, and the GPUs on which it is the same. */
typedef struct {
    const occplan_difference *difference;
    size_t gpu_count;
    const char *gpus[GPUS_NAMED];
} change_row;

static bool look_alike(const occplan_cell *a, const occplan_cell *b)
{
    cell_figures left = occplan_cell_figures(a);
    cell_figures right = occplan_cell_figures(b);
    return a->name == b->name && a->state == b->state && a->threads == b->threads &&
           a->failed == b->failed && memcmp(&left, &right, sizeof left) == 0;
}

static bool is_change(const occplan_difference *d)
{
    return d->before && d->after;
}

/* What fails, then what was added or removed, then the rest. */
static int urgency(const change_row *row)
{
    return !is_change(row->difference) ? 1 : row->difference->after->failed ? 0 : 2;
}

static int by_urgency(gconstpointer a, gconstpointer b)
{
    return urgency(a) - urgency(b);
}

static change_row *row_like(GArray *rows, const occplan_difference *d, size_t most_back)
{
    for (size_t i = rows->len; is_change(d) && i-- > rows->len - MIN(rows->len, most_back);) {
        change_row *row = &g_array_index(rows, change_row, i);
        if (!is_change(row->difference) || row->difference->after->name != d->after->name)
            break;
        if (look_alike(row->difference->before, d->before) &&
            look_alike(row->difference->after, d->after))
            return row;
    }
    g_array_append_vals(rows, &(change_row){.difference = d}, 1);
    return &g_array_index(rows, change_row, rows->len - 1);
}

static const char *phrase_gpus(document *doc, const change_row *row)
{
    const char *list = "";
    for (size_t i = 0; i < MIN(row->gpu_count, GPUS_NAMED); i++)
        list = doc_text(doc, "%s%s%s", list, i ? ", " : "", row->gpus[i]);
    return row->gpu_count > GPUS_NAMED ? doc_text(doc, "%s +%zu", list, row->gpu_count - GPUS_NAMED)
                                       : list;
}

static void add_pair(doc_table *table, const char *before, const char *after)
{
    if (g_str_equal(before, after))
        table_cell(table, "%s", after);
    else
        table_cell(table, "%s \u2192 %s", before, after);
}

static const char *phrase_blocks(document *doc, const occplan_cell *c)
{
    return c->state == OCCPLAN_STATE_RUNS && c->residency
               ? phrase_count(doc, c->residency->blocks_per_sm)
               : phrase_state(doc, c->state);
}

static void add_row(document *doc, doc_table *table, const change_row *row)
{
    const occplan_difference *d = row->difference;
    const occplan_cell *after = latest_side(d);
    /* One that came or went is shown as one of its builds, whatever the GPU. */
    const occplan_cell build = {.kernel = after->kernel};
    cell_figures then = occplan_cell_figures(is_change(d) ? d->before : &build);
    cell_figures now = occplan_cell_figures(is_change(d) ? after : &build);
    table_name(table, after->name);
    table_cell(table, "%s",
               is_change(d)            ? phrase_gpus(doc, row)
               : after->kernel->target ? after->kernel->target
                                       : "-");
    add_pair(table, phrase_count(doc, then.regs), phrase_count(doc, now.regs));
    add_pair(table, phrase_count(doc, then.smem), phrase_count(doc, now.smem));
    add_pair(table, phrase_count(doc, then.spills), phrase_count(doc, now.spills));
    add_pair(table, phrase_count(doc, then.stack), phrase_count(doc, now.stack));
    if (is_change(d))
        add_pair(table, phrase_blocks(doc, d->before), phrase_blocks(doc, after));
    else
        table_cell(table, "-");
    table_cell(table, "%s",
               !d->before      ? "added"
               : !d->after     ? "removed"
               : after->failed ? "fails"
                               : "");
    table_tone(table, urgency(row) == 0 ? TONE_BAD : TONE_PLAIN);
}

void report_changes_since_baseline(document *doc, const survey *s, size_t most_rows)
{
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(change_row));
    const occplan_difference *d = NULL;
    for (size_t i = 0; (d = occplan_survey_difference(&s->public, i)); i++) {
        change_row *row = row_like(rows, d, s->gpus->len);
        if (is_change(d) && row->gpu_count++ < GPUS_NAMED)
            row->gpus[row->gpu_count - 1] = occplan_gpu_describe(d->after->gpu)->id;
    }
    if (!rows->len)
        return;
    g_array_sort(rows, by_urgency);
    doc_heading(doc, "Changes since the baseline");
    doc_table *table = doc_new_table(doc, "llrrrrrl", "Kernel|On|Regs|Smem|Spills|Stack|Per SM|");
    table->spare = "Stack|Smem|Spills";
    for (size_t i = 0; i < MIN(rows->len, most_rows); i++)
        add_row(doc, table, &g_array_index(rows, change_row, i));
    g_hash_table_unref(shorten_names(doc, table, NULL, true));
    if (rows->len > most_rows)
        doc_paragraph(doc, "%zu more are in the --json output.", rows->len - most_rows);
}

void report_gates(document *doc, const survey *s)
{
    doc_heading(doc, s->failures->len ? "The gate fails" : "The gate passes");
    for (size_t i = 0; i < MIN(s->failures->len, FAILURES_SHOWN); i++)
        doc_item(doc, NULL, "%s", (char *)s->failures->pdata[i]);
    if (s->failures->len > FAILURES_SHOWN)
        doc_item(doc, NULL, "%u more are in the --json output.", s->failures->len - FAILURES_SHOWN);
    if (s->baseline)
        doc_item(doc, NULL, "%zu result%s compared with the baseline.", s->public.compared,
                 occplan_plural(s->public.compared));
    doc_findings(doc, "The gate assumes", s->findings);
    report_changes_since_baseline(doc, s, usual_rows(doc));
}
