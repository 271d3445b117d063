/* What changed between two recordings. */
#include "show/reports/usage_rows.h"

#include <math.h>

static const double LEAST_LISTED = 0.002; /* of the kernels' time */

static const char *phrase_side(document *doc, double microseconds)
{
    return microseconds < 0 ? "-" : phrase_time(doc, microseconds);
}

static const char *phrase_growth(document *doc, time_pair pair)
{
    return pair.before <= 0 || pair.after < 0 ? "-"
           : pair.after >= 2 * pair.before
               ? doc_text(doc, "%.1fx", pair.after / pair.before)
               : doc_text(doc, "%+.1f%%", 100 * growth_of(pair) / pair.before);
}

static const char *phrase_ratio(document *doc, const char *what, time_pair pair)
{
    double ratio = pair.after / MAX(pair.before, 1e-3);
    return ratio >= 2 ? doc_text(doc, "%s %.1f times as long", what, ratio)
                      : doc_text(doc, "%s %.0f%% %s", what, 100 * fabs(ratio - 1),
                                 ratio > 1 ? "longer" : "less time");
}

static bool is_listed(const time_difference *d, const time_change *c)
{
    return c->time.verdict != CHANGE_SAME &&
           fabs(growth_of(c->time)) >= LEAST_LISTED * MAX(d->kernels.before, d->kernels.after);
}

static void add_headline(document *doc, const time_difference *d)
{
    bool by_waits = d->whole.verdict == CHANGE_SLOWER ? d->kernels.verdict != CHANGE_SLOWER
                                                      : is_clear(d->whole) && !is_clear(d->kernels);
    time_pair lead = by_waits ? d->whole : d->kernels;
    size_t changed = 0;
    for (size_t i = 0; i < d->changes->len; i++)
        changed += is_listed(d, change_at(d, i)) && change_at(d, i)->time.verdict != CHANGE_UNCLEAR;
    if (is_clear(lead))
        doc_headline(doc, lead.verdict == CHANGE_SLOWER ? TONE_BAD : TONE_GOOD, "%s",
                     phrase_ratio(doc,
                                  by_waits ? "With its waits, the GPU takes" : "The kernels take",
                                  lead));
    else if (changed)
        doc_headline(doc, TONE_PLAIN, "%zu part%s changed, but the whole not beyond the noise",
                     changed, occplan_plural(changed));
    else
        doc_headline(doc, TONE_PLAIN, "Nothing is slower or faster beyond the noise");
    if (d->unfair)
        doc_paragraph(doc, "%s", d->unfair);
    if (fabs(d->length - 1) > 1e-3)
        doc_paragraph(
            doc,
            "The newer one repeats the work %.3g times as often, so its times are divided by that.",
            d->length);
}

static void add_pair(document *doc, doc_table *table, time_pair pair, bool is_judged)
{
    table_cell(table, "%s", phrase_side(doc, pair.before));
    table_cell(table, "%s", phrase_side(doc, pair.after));
    table_cell(table, "%s", phrase_growth(doc, pair));
    table_cell(table, "%s", is_judged ? change_verdict_name(pair.verdict) : "");
    table_tone(table, pair.verdict == CHANGE_SLOWER   ? TONE_BAD
                      : pair.verdict == CHANGE_FASTER ? TONE_GOOD
                                                      : TONE_PLAIN);
}

static void add_totals(document *doc, const time_difference *d)
{
    doc_table *table = doc_new_table(doc, "lrrrl", "Time|Before|After|Change|");
    table_cell(table, d->communication > 0 ? "kernels that compute" : "kernels");
    add_pair(doc, table, d->kernels, true);
    if (d->whole.before < 0)
        return;
    for (time_use use = TIME_COPIES; use < TIME_USES; use++) {
        time_pair pair = {d->times[0]->steady.spent[use],
                          .after = d->times[1]->steady.spent[use] / d->length};
        if (MAX(pair.before, pair.after) < 0.02 * MAX(d->whole.before, d->whole.after))
            continue;
        table_cell(table, "%s", phrase_use(use));
        add_pair(doc, table, pair, false);
    }
    table_cell(table, "elapsed");
    add_pair(doc, table, d->whole, true);
}

static const char *phrase_subject(document *doc, const time_change *c)
{
    const char *shapes = c->sides[c->sides[1].kernel != NULL].shapes;
    return c->is_operator ? phrase_operator(doc, c->name, shapes) : phrase_kernel(doc, c->name);
}

static void add_change(document *doc, const time_change *c)
{
    time_pair time = c->time;
    if (time.before < 0 || time.after < 0)
        doc_item(doc, change_verdict_name(time.verdict), "%s: %s", phrase_subject(doc, c),
                 phrase_time(doc, MAX(time.before, time.after)));
    else
        doc_item(doc, change_verdict_name(time.verdict), "%s: %s \u2192 %s (%s)",
                 phrase_subject(doc, c), phrase_time(doc, time.before),
                 phrase_time(doc, time.after), phrase_growth(doc, time));
    const char *with = NULL;
    for (size_t i = 0; i < c->with->len; i++)
        with =
            doc_text(doc, "%s%s%s", i ? with : "", i ? "; " : "", (const char *)c->with->pdata[i]);
    if (with)
        doc_add(doc, PART_DETAIL, "With", with);
}

void report_difference(document *doc, const time_difference *d)
{
    add_headline(doc, d);
    if (d->max_slowdown >= 0)
        doc_paragraph(doc, "The gate of %g%% %s%s", d->max_slowdown,
                      d->failure ? "fails. " : "passes.", d->failure ? d->failure : "");
    add_totals(doc, d);
    size_t shown = 0;
    for (size_t i = 0; i < d->changes->len && shown < usual_rows(doc); i++) {
        if (!is_listed(d, change_at(d, i)))
            continue;
        if (!shown++)
            doc_heading(doc, "Changes, the largest first");
        add_change(doc, change_at(d, i));
    }
    if (shown && shown < d->changes->len)
        doc_paragraph(doc, "The other %zu, unchanged or smaller, are in the --json output.",
                      d->changes->len - shown);
    doc_findings(doc, "Notes", d->findings);
}
