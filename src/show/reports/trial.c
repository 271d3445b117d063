/* The report of `occplan tune` on a program. */
#include "show/reports/kernels.h"

#include "model/arithmetic.h"
#include "show/document/chart.h"
#include "support/names.h"

enum {
    FORMS_IN_TEXT = 8
};

static const double MATTERS = 1.1;

static double ratio_of(const form *f)
{
    return f->trial.speed.ratio;
}

static const char *phrase_exact_time(document *doc, double microseconds)
{
    return microseconds < 1e4 ? doc_text(doc, "%.4g us", microseconds)
                              : doc_text(doc, "%.4g ms", microseconds / 1e3);
}

static const char *phrase_form(document *doc, const tuned_kernel *k, const form *f)
{
    const occplan_launch *old = &form_at(k, 0)->launch, *new = &f->launch;
    g_autoptr(GString) text = g_string_new(NULL);
    if (!same_dims(old->threads, new->threads))
        g_string_append_printf(text, ", blocks of %s", phrase_dims(doc, new->threads));
    if (f->regridded)
        g_string_append_printf(text, ", a grid of %s", phrase_dims(doc, new->grid));
    if (has_bounds(f))
        g_string_append_printf(text, ", %s", phrase_bounds(doc, f));
    if (old->smem != new->smem)
        g_string_append_printf(text, ", padding to %" PRId64 " per SM", f->blocks_per_sm);
    else if (old->carveout != new->carveout)
        g_string_append_printf(text, ", a carve-out of %d%%", new->carveout);
    return text->len ? doc_text(doc, "%s", text->str + 2) : "as it is";
}

static const char *phrase_gain(document *doc, const tuned_kernel *k, const occplan_gpu *gpu)
{
    const form_trial *best = &k->best->trial;
    return doc_text(doc, "%s is %.2f times as fast with %s on this %s, and its results %s",
                    phrase_kernel(doc, k->name), best->speed.ratio, phrase_form(doc, k, k->best),
                    occplan_gpu_describe(gpu)->name,
                    best->verdict == VERDICT_SAME
                        ? "are identical"
                        : doc_text(doc, "differ by at most %.1e of their size", best->difference));
}

static void add_advice(document *doc, const tuned_kernel *k)
{
    speedup s = k->best->trial.speed;
    doc_item(doc, "Speed-up",
             "%.2f times (%.2f to %.2f, measured): %s instead of %s, which saves %.1f%%.", s.ratio,
             s.low, s.high, phrase_exact_time(doc, s.microseconds),
             phrase_exact_time(doc, s.microseconds * s.ratio), 100 * share_saved(k));
    doc_item(doc, "Likely cause", "%s", k->reason);
    for (char **change = k->best->changes; *change; change++)
        doc_item(doc, "Change", "%s `%s`",
                 **change == '<'   ? "Launch it with"
                 : **change == 'c' ? "Before the launch, call"
                 : **change == 'a' ? "First in the kernel, write"
                 : k->place        ? doc_text(doc, "At %s, declare it with", k->place)
                                   : "Declare it with",
                 *change);
    if (k->best->condition)
        doc_item(doc, "Condition", "%s", k->best->condition);
}

static const form *fastest(const tuned_kernel *k, form_verdict verdict)
{
    const form *found = NULL;
    for (size_t i = 1; i < k->forms->len; i++) {
        const form *f = form_at(k, i);
        if (f->trial.verdict == verdict && ratio_of(f) > (found ? ratio_of(found) : 0))
            found = f;
    }
    return found;
}

static void add_verdict(document *doc, const tuning *t, const tuned_kernel *k)
{
    const form *close = fastest(k, VERDICT_CLOSE);
    const form *same = fastest(k, VERDICT_SAME);
    if (k->best)
        add_advice(doc, k);
    else if (k->unverified)
        doc_paragraph(doc, "No form is recommended, since none can be verified. %s", k->unverified);
    else if (t->interrupted && k->unfinished && same && ratio_of(same) > MATTERS)
        doc_paragraph(doc, "The fastest so far has %s, but it was not timed again.",
                      phrase_form(doc, k, same));
    else
        doc_paragraph(doc, "Nothing is clearly faster%s among %u form%s.",
                      close ? " with identical results" : "", k->forms->len - 1,
                      occplan_plural(k->forms->len - 1));
    if (close && close->trial.difference > t->tolerance &&
        ratio_of(close) > MATTERS * (k->best ? ratio_of(k->best) : 1))
        doc_paragraph(doc,
                      "With %s it is about %.2f times as fast, but its results differ by rounding, "
                      "up to %.1e of their size%s. To accept that, give a larger --tolerance.",
                      phrase_form(doc, k, close), ratio_of(close), close->trial.difference,
                      form_at(k, 0)->trial.verdict == VERDICT_CLOSE
                          ? "; so do the original's, from run to run"
                          : "");
    if (k->unfinished)
        doc_paragraph(doc, "Not all forms were tried%s.", t->interrupted ? "" : "; raise --budget");
    if (k->without_ptx)
        doc_paragraph(doc, "Only forms that need no compiler were tried. %s", k->without_ptx);
    if (k->without_ptx && !k->best && k->advice)
        doc_item(doc, "Not timed", "%s %s", k->advice->message,
                 k->advice->fix ? k->advice->fix : "");
}

static void add_row(document *doc, doc_table *table, const tuned_kernel *k, const form *f)
{
    bool timed = ratio_of(f) > 0;
    table_cell(table, "%s", phrase_form(doc, k, f));
    table_cell(table, "%u", f->launch.regs);
    table_cell(table, "%s", phrase_count(doc, f->spill_stores));
    table_cell(table, "%s", phrase_count(doc, f->blocks_per_sm));
    table_cell(table, "%s", timed ? doc_text(doc, "%.1f", f->trial.speed.microseconds) : "-");
    table_cell(table, "%s", timed ? doc_text(doc, "%.2f", ratio_of(f)) : "-");
    table_cell(table, "%s", verdict_name(f->trial.verdict));
    table_cell(table, "%s", f == k->best ? "<" : "");
    table_tone(table, f == k->best ? TONE_MARKED : timed ? TONE_PLAIN : TONE_BAD);
}

static int fastest_first(gconstpointer left, gconstpointer right)
{
    double a = ratio_of(*(const form *const *)left), b = ratio_of(*(const form *const *)right);
    return (a < b) - (a > b);
}

static void add_forms(document *doc, const tuned_kernel *k)
{
    g_autoptr(GPtrArray) sorted = g_ptr_array_new();
    size_t wrong = 0;
    size_t shown = 0;
    for (size_t i = 1; i < k->forms->len; i++) {
        g_ptr_array_add(sorted, form_at(k, i));
        wrong += form_at(k, i)->trial.verdict == VERDICT_DIFFERS ||
                 form_at(k, i)->trial.verdict == VERDICT_FAULTED;
    }
    g_ptr_array_sort(sorted, fastest_first);
    doc_table *table =
        doc_new_table(doc, "lrrrrrll", "Form|Regs|Spills|Per SM|us|Speed-up|Results|");
    table->spare = "Spills|Regs";
    add_row(doc, table, k, form_at(k, 0));
    for (size_t i = 0; i < sorted->len; i++)
        if (i < FORMS_IN_TEXT || doc->format != FORMAT_TEXT || sorted->pdata[i] == k->best)
            add_row(doc, table, k, sorted->pdata[i]), shown++;
    if (shown < sorted->len)
        doc_paragraph(doc, "These are the fastest of %u forms%s; --json has all.", sorted->len,
                      wrong ? doc_text(doc, ", of which %zu faulted or gave other results", wrong)
                            : "");
}

static int by_blocks(gconstpointer left, gconstpointer right)
{
    double a = ((const chart_point *)left)->x, b = ((const chart_point *)right)->x;
    return THREE_WAY(a, b);
}

/* The forms that keep the block and the grid: with the original's code and padding, or rebuilt. */
static GArray *points_of(const tuned_kernel *k, bool rebuilt)
{
    const form *original = form_at(k, 0);
    GArray *points = g_array_new(FALSE, FALSE, sizeof(chart_point));
    for (size_t i = 0; i < k->forms->len; i++) {
        const form *f = form_at(k, i);
        bool padded = f->launch.carveout != original->launch.carveout ||
                      f->launch.smem != original->launch.smem;
        if (ratio_of(f) > 0 && has_bounds(f) == rebuilt &&
            (rebuilt ? !padded : !i || f->blocks_per_sm < original->blocks_per_sm) &&
            same_dims(f->launch.threads, original->launch.threads) && !f->regridded)
            g_array_append_val(points,
                               ((chart_point){(double)f->blocks_per_sm,
                                              original->trial.speed.microseconds / ratio_of(f)}));
    }
    g_array_sort(points, by_blocks);
    return points;
}

static void add_occupancy(document *doc, const tuned_kernel *k)
{
    g_autoptr(GArray) padded = points_of(k, false);
    g_autoptr(GArray) rebuilt = points_of(k, true);
    const chart_point *points = (const chart_point *)padded->data;
    int64_t fit = form_at(k, 0)->blocks_per_sm;
    if (k->blocks_needed < fit) {
        doc_paragraph(doc,
                      "Occupancy does not limit it: the grid needs %u block%s per SM, and %" PRId64
                      " fit.",
                      k->blocks_needed, occplan_plural(k->blocks_needed), fit);
    } else if (padded->len > 1) {
        const chart_point *now = &points[padded->len - 1];
        const chart_point *half = points;
        g_autoptr(GString) list = g_string_new(NULL);
        for (const chart_point *p = points; p <= now; p++) {
            half = p < now && p->x <= now->x / 2 ? p : half;
            g_string_append_printf(list, "%s%.0f: %s", p > points ? ", " : "", p->x,
                                   phrase_exact_time(doc, p->y));
        }
        doc_paragraph(doc,
                      "Occupancy %s: with %.0f instead of %.0f blocks per SM, it takes %.2f "
                      "times as long. By blocks per SM, the times are %s.",
                      half->y > MATTERS * now->y   ? "matters"
                      : now->y > MATTERS * half->y ? "harms it"
                                                   : "hardly matters",
                      half->x, now->x, half->y / now->y, list->str);
    }
    if (!doc_shows_figures(doc) || !padded->len || padded->len + rebuilt->len < 2)
        return;
    chart_series series[] = {{NULL, BLUE, DRAW_LINE, points, padded->len},
                             {"the same code, padded", BLUE, DRAW_DOTS, points, padded->len},
                             {"as it is", ORANGE, DRAW_MARK, points + padded->len - 1, 1},
                             {"rebuilt with bounds", GREEN, DRAW_DOTS,
                              (const chart_point *)rebuilt->data, rebuilt->len}};
    doc_figure(doc, "",
               chart_draw((chart_frame){640, 260, "blocks per SM", "time, us", .x_most = 0}, series,
                          rebuilt->len ? 4 : 3));
}

static void add_kernel(document *doc, const tuning *t, const tuned_kernel *k)
{
    const occplan_launch *launch = &form_at(k, 0)->launch;
    doc_heading(doc, "%s: %.1f%% of the GPU time", phrase_kernel(doc, k->name), 100 * k->share);
    doc_paragraph(
        doc,
        "The program made %" PRId64 " launch%s with a grid of %s and blocks of %s, in %s%s. "
        "One was replayed%s.%s",
        k->launches, occplan_plural_es((uint64_t)k->launches), phrase_dims(doc, launch->grid),
        phrase_dims(doc, launch->threads), phrase_exact_time(doc, k->microseconds),
        k->launches == 1 ? "" : " each", k->cold ? ", with the L2 cache flushed" : "",
        k->captured_share < k->share - 0.001
            ? doc_text(doc, " Its launches of other sizes take %.1f%% of the GPU time.",
                       100 * (k->share - k->captured_share))
            : "");
    add_verdict(doc, t, k);
    add_forms(doc, k);
    add_occupancy(doc, k);
    doc_findings(doc, NULL, k->findings);
}

void report_trial(document *doc, const tuning *t)
{
    const tuned_kernel *lead = NULL;
    double saved = 0;
    EACH_KERNEL(k, t)
    {
        saved += share_saved(k);
        lead = k->best && (!lead || share_saved(k) > share_saved(lead)) ? k : lead;
    }
    if (lead)
        doc_headline(doc, TONE_GOOD, "%s", phrase_gain(doc, lead, t->gpu));
    else if (t->rebuilt)
        doc_headline(doc, TONE_PLAIN, "Nothing %s among %zu form%s of %zu kernel%s",
                     t->interrupted ? "was proven faster before the interruption,"
                                    : "is proven faster",
                     t->form_count - t->rebuilt, occplan_plural(t->form_count - t->rebuilt),
                     t->rebuilt, occplan_plural(t->rebuilt));
    else
        doc_headline(doc, TONE_BAD,
                     t->kernels->len ? "No kernel could be tuned" : "No kernel was recorded");
    EACH_KERNEL(k, t)
    {
        if (k->best && k != lead)
            doc_paragraph(doc, "%s.", phrase_gain(doc, k, t->gpu));
    }
    if (lead)
        doc_paragraph(doc, "That saves %.1f%% of the program's GPU time.", 100 * saved);
    EACH_KERNEL(k, t)
    {
        if (!k->skipped)
            add_kernel(doc, t, k);
    }
    report_skipped(doc, t);
    doc_findings(doc, "About the run", t->findings);
    if (lead)
        doc_paragraph(
            doc,
            "The proof is for this GPU and the launch that was captured. After the change, run "
            "your tests, and confirm the gain with `occplan run --save` and `occplan compare`.");
}
