/* The report of `occplan tune`. */
#include "show/reports/kernels.h"

#include "show/document/chart.h"

enum {
    SITES_SHOWN = 6
};

const char *phrase_bounds(document *doc, const form *f)
{
    return f->line ? doc_text(doc, "%.*s%s", (int)strcspn(f->line, ")") + 1, f->line,
                              f->bounds.smem_spills ? " + pragma" : "")
                   : "as it is";
}

static const form *suggested_of(const tuned_kernel *k)
{
    for (size_t i = 0; i < k->forms->len; i++)
        if (form_at(k, i)->suggested)
            return form_at(k, i);
    return NULL;
}

static void add_verdict(document *doc, const tuned_kernel *k)
{
    const form *original = form_at(k, 0);
    const form *first = suggested_of(k);
    if (first)
        doc_paragraph(doc, "Time `%s` first: it gives %u registers instead of %u%s.", first->line,
                      first->launch.regs, original->launch.regs,
                      original->spill_stores > 0 ? ", and ends the spills" : ", without spills");
    else if (!original->launch.threads.x)
        doc_paragraph(doc, "For launch bounds and blocks per SM, give --threads.");
    else if (!original->blocks_per_sm)
        doc_paragraph(doc, "As it is, it cannot launch.");
    else
        doc_paragraph(doc, "No form stands out%s.",
                      original->launch.grid.x ? "" : "; with --grid, one may");
}

static void add_forms(document *doc, const tuned_kernel *k)
{
    doc_table *table =
        doc_new_table(doc, "lrrrrrrl", "Write|Regs|Spills|Stack|Smem|Per SM|Occupancy~Occ.|");
    table->spare = "Stack|Smem";
    const form *with_pragma = NULL;
    for (size_t i = 0; i < k->forms->len; i++) {
        const form *f = form_at(k, i);
        table_cell(table, "%s", phrase_bounds(doc, f));
        table_cell(table, "%u", f->launch.regs);
        table_cell(table, "%s", phrase_count(doc, f->spill_stores));
        table_cell(table, "%s", phrase_count(doc, f->stack));
        table_cell(table, "%" PRIu64, own_smem(&f->launch));
        table_cell(table, "%s", phrase_count(doc, f->blocks_per_sm));
        table_cell(table, "%s%.0f%%", f->blocks_per_sm < 0 ? "<=" : "", 100 * f->occupancy);
        table_cell(table, "%s", f->suggested ? "<" : "");
        table_tone(table, f->suggested ? TONE_MARKED : f->blocks_per_sm ? TONE_PLAIN : TONE_BAD);
        with_pragma = f->bounds.smem_spills ? f : with_pragma;
    }
    if (with_pragma)
        doc_paragraph(doc, "The pragma spills to shared memory. Write it first in the kernel: `%s`",
                      strstr(with_pragma->line, "asm"));
}

static void add_chart(document *doc, const tuned_kernel *k, bool of_spills)
{
    bool sized = form_at(k, 0)->blocks_per_sm >= 0;
    size_t count = k->forms->len;
    size_t plain = 0;
    double most = 0;
    g_autofree chart_point *points = g_new(chart_point, count);
    for (size_t i = 0; i < count; i++) {
        const form *f = form_at(k, i);
        points[i] = (chart_point){sized ? (double)f->blocks_per_sm : 100 * f->occupancy,
                                  of_spills ? (double)MAX(f->spill_stores, 0) : f->launch.regs};
        plain += !f->bounds.smem_spills;
        most = MAX(most, points[i].y);
    }
    chart_series series[] = {{NULL, BLUE, DRAW_LINE, points + 1, plain - 1},
                             {"forms", BLUE, DRAW_DOTS, points + 1, plain - 1},
                             {"as it is", ORANGE, DRAW_MARK, points, 1},
                             {"with the pragma", GREEN, DRAW_DOTS, points + plain, count - plain}};
    chart_frame frame = {474,
                         240,
                         sized ? "blocks per SM" : "most occupancy, %",
                         of_spills ? "spill stores, B" : "registers per thread",
                         0,
                         0,
                         0};
    if (most > 0 && plain > 1)
        doc_figure(doc, "", chart_draw(frame, series, of_spills && count > plain ? 4 : 3));
}

static void add_site_rows(doc_table *table, const GArray *sites, const char *what)
{
    for (size_t i = 0; i < MIN(sites->len, SITES_SHOWN / 2); i++) {
        const spill_site *site = &g_array_index(sites, spill_site, i);
        const char *slash = strrchr(site->file, '/');
        table_cell(table, "%s:%u", slash ? slash + 1 : site->file, site->line);
        table_cell(table, "%s", what);
        table_cell(table, "%" PRId64, site->bytes);
        table_cell(table, "%u", site->loop_depth);
    }
}

/* Of the original, or else of the first form that spills. */
static void add_sites(document *doc, const tuned_kernel *k)
{
    for (size_t i = 0; i < k->forms->len; i++) {
        const form *f = form_at(k, i);
        if (!f->sites.stores)
            continue;
        doc_paragraph(doc, "The lines that spill most %s, those in loops first:",
                      i ? doc_text(doc, "with `%s`", phrase_bounds(doc, f)) : "now");
        doc_table *table = doc_new_table(doc, "llrr", "Line||Bytes|Loop depth");
        add_site_rows(table, f->sites.stores, "stores");
        add_site_rows(table, f->sites.loads, "reloads");
        return;
    }
}

/* Those with one reason stand together. */
void report_skipped(document *doc, const tuning *t)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) firsts = g_ptr_array_new();
    for (size_t i = 0; i < t->kernels->len; i++) {
        const tuned_kernel *k = t->kernels->pdata[i];
        size_t count = k->skipped ? GPOINTER_TO_SIZE(g_hash_table_lookup(counts, k->skipped)) : 0;
        if (k->skipped &&
            g_hash_table_insert(counts, (void *)k->skipped, GSIZE_TO_POINTER(count + 1)))
            g_ptr_array_add(firsts, (void *)k);
    }
    if (firsts->len)
        doc_heading(doc, "Skipped");
    for (size_t i = 0; i < firsts->len; i++) {
        const tuned_kernel *k = firsts->pdata[i];
        size_t others = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, k->skipped)) - 1;
        doc_item(doc, NULL, "%s%s: %s", phrase_kernel(doc, k->name),
                 others ? doc_text(doc, " and %zu other%s", others, occplan_plural(others)) : "",
                 k->skipped);
    }
}

void report_tuning(document *doc, const tuning *t)
{
    if (t->of_program) {
        report_trial(doc, t);
        return;
    }
    if (t->rebuilt) {
        doc_headline(doc, TONE_PLAIN,
                     "%zu kernel%s compiled in %zu form%s, of which none was timed", t->rebuilt,
                     occplan_plural(t->rebuilt), t->form_count, occplan_plural(t->form_count));
        doc_paragraph(doc, "For %s", phrase_gpu(doc, t->gpu));
    } else {
        doc_headline(doc, TONE_BAD, "No kernel could be rebuilt");
    }
    for (size_t i = 0; i < t->kernels->len; i++) {
        const tuned_kernel *k = t->kernels->pdata[i];
        if (k->skipped)
            continue;
        doc_heading(doc, "%s, for %s by ptxas %s", phrase_kernel(doc, k->name), k->call.target,
                    k->toolkit);
        add_verdict(doc, k);
        add_forms(doc, k);
        if (doc_shows_figures(doc)) {
            add_chart(doc, k, false);
            add_chart(doc, k, true);
        }
        add_sites(doc, k);
        doc_findings(doc, NULL, k->findings);
    }
    report_skipped(doc, t);
    if (t->rebuilt)
        doc_paragraph(doc, "A line in the source also changes the PTX, which often moves registers "
                           "and spills a little, so check your next build.");
}
