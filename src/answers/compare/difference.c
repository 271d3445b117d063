/* The times of counterparts, their noise, and the verdicts. */
#include "answers/compare/difference.h"

#include "answers/time/recording.h"
#include "model/arithmetic.h"
#include "support/kernel_library.h"

#include <math.h>

/* What differs between runs however often a kernel is launched: clocks, and the timer's step. */
static const double DRIFT = 0.05;
static const double DRIFT_MICROSECONDS = 0.2;
/* A launch's spread, where too few launches show it. */
static const double USUAL_SPREAD = 0.05;
static const double USUAL_SPREAD_MICROSECONDS = 0.5;
static const double ENOUGH_LAUNCHES = 4;
static const double LEAST_REPEATS = 3; /* of the launches in a steady state */
static const double DEVIATIONS = 3;
static const double NEGLIGIBLE = 0.001; /* of all kernels; their neighbours move them as much */
static const double HOST_DRIFT = 0.5;   /* of the time outside kernels */
static const double TOO_NOISY = 0.2;    /* to call two times the same */

typedef struct {
    double launches, microseconds;
    double variance; /* of that sum */
    double waiting;  /* the part in kernels that wait for other GPUs */
} sum;

static sum sum_of(survey *s, const GPtrArray *parts)
{
    sum all = {0};
    for (size_t i = 0; i < parts->len; i++) {
        const time_part *p = parts->pdata[i];
        double mean = p->microseconds / p->launches;
        double seen = (p->squares - mean * p->microseconds) / MAX(p->launches - 1, 1);
        double usual = pow(USUAL_SPREAD * mean + USUAL_SPREAD_MICROSECONDS, 2);
        bool is_shown = p->squares >= 0 && p->launches >= ENOUGH_LAUNCHES;
        all.launches += p->launches;
        all.microseconds += p->microseconds;
        all.variance += p->launches * MAX(seen, is_shown ? 0 : usual);
        if (p->kernel && occplan_role_of(occplan_survey_name(s, p->kernel->symbol)) == COMMUNICATES)
            all.waiting += p->microseconds;
    }
    return all;
}

static sum scaled(sum x, double by)
{
    return (sum){x.launches * by, x.microseconds * by, x.variance * by * by, x.waiting * by};
}

static void add_sum(sum *to, sum x)
{
    *to = (sum){to->launches + x.launches, to->microseconds + x.microseconds,
                to->variance + x.variance, to->waiting + x.waiting};
}

static time_pair judge(double before, double after, double noise)
{
    return (time_pair){before, after, noise,
                       after - before > noise   ? CHANGE_SLOWER
                       : before - after > noise ? CHANGE_FASTER
                       : noise > TOO_NOISY * before && fabs(after - before) > DRIFT * before
                           ? CHANGE_UNCLEAR
                           : CHANGE_SAME};
}

static time_pair pair_of(sum before, sum after)
{
    time_pair pair = judge(before.microseconds, after.microseconds,
                           DRIFT * MIN(before.microseconds, after.microseconds) +
                               DRIFT_MICROSECONDS * MIN(before.launches, after.launches) +
                               DEVIATIONS * sqrt(before.variance + after.variance) +
                               MIN(before.waiting, after.waiting));
    if (before.launches <= 0)
        return (time_pair){-1, after.microseconds, pair.noise, CHANGE_ADDED};
    return after.launches > 0 ? pair
                              : (time_pair){before.microseconds, -1, pair.noise, CHANGE_REMOVED};
}

static double launches_in(const GPtrArray *parts)
{
    double launches = 0;
    for (size_t i = 0; i < parts->len; i++)
        launches += ((const time_part *)parts->pdata[i])->launches;
    return launches;
}

typedef struct {
    double ratio, weight;
} vote;

static int by_ratio(const void *left, const void *right)
{
    return THREE_WAY(((const vote *)left)->ratio, ((const vote *)right)->ratio);
}

/* The median ratio of the counts. A weight between one for each kernel and one for each launch lets
 * neither a start-up's many kernels nor one busy kernel decide. 0 if nothing is in both. */
static double length_of(const GPtrArray *matched)
{
    g_autoptr(GArray) votes = g_array_new(FALSE, FALSE, sizeof(vote));
    double half = 0;
    for (size_t i = 0; i < matched->len; i++) {
        const counterparts *c = matched->pdata[i];
        double before = launches_in(c->parts[0]);
        double after = launches_in(c->parts[1]);
        if (before > 0 && after > 0) {
            g_array_append_val(votes, ((vote){after / before, sqrt(MIN(before, after))}));
            half += sqrt(MIN(before, after)) / 2;
        }
    }
    g_array_sort(votes, by_ratio);
    for (size_t i = 0; i < votes->len; i++)
        if ((half -= g_array_index(votes, vote, i).weight) <= 1e-9)
            return g_array_index(votes, vote, i).ratio;
    return 0;
}

static int largest_first(const void *left, const void *right)
{
    return THREE_WAY(fabs(growth_of(((const time_change *)right)->time)),
                     fabs(growth_of(((const time_change *)left)->time)));
}

static GHashTable *blocks_by_kernel(const survey *s)
{
    GHashTable *blocks = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < s->listed->len; i++) {
        const occplan_cell *c = &cell_at(s->listed, i)->public;
        if (c->residency && c->kernel->threads.x && c->kernel->regs > 0)
            g_hash_table_insert(blocks, (void *)c->kernel,
                                GUINT_TO_POINTER(c->residency->blocks_per_sm + 1));
    }
    return blocks;
}

/* Some launches come once and others in each step, so any count between the older one and that
 * times the length is no change. */
static void list_changes(survey *s, time_difference *d, const GPtrArray *matched)
{
    g_autoptr(GHashTable) blocks = blocks_by_kernel(s);
    sum totals[2] = {0};
    for (size_t i = 0; i < matched->len; i++) {
        const counterparts *c = matched->pdata[i];
        sum before = sum_of(s, c->parts[0]);
        sum after = sum_of(s, c->parts[1]);
        double own = before.launches > 0 ? after.launches / before.launches : d->length;
        bool is_expected = own >= MIN(d->length, 1) && own <= MAX(d->length, 1);
        d->unrepeated += is_expected ? after.microseconds * (1 / own - 1 / d->length) : 0;
        after = scaled(after, 1 / (is_expected ? own : d->length));
        time_change change = {c->name,
                              c->is_operator,
                              pair_of(before, after),
                              {{.launches = before.launches}, {.launches = after.launches}},
                              g_ptr_array_new()};
        occplan_describe_change(s, c, blocks, &change);
        g_array_append_val(d->changes, change);
        bool waits =
            before.waiting > before.microseconds / 2 || after.waiting > after.microseconds / 2;
        d->communication += waits ? before.microseconds : 0;
        add_sum(&totals[0], scaled(before, !waits));
        add_sum(&totals[1], scaled(after, !waits));
    }
    g_array_sort(d->changes, largest_first);
    d->kernels = pair_of(totals[0], totals[1]);
    for (size_t i = 0; i < d->changes->len; i++) {
        time_pair *time = &g_array_index(d->changes, time_change, i).time;
        if (is_clear(*time) && fabs(growth_of(*time)) < NEGLIGIBLE * d->kernels.before)
            time->verdict = CHANGE_UNCLEAR;
    }
}

/* One wait more or less must not decide, and the host is far less steady than the GPU. */
static time_pair compare_elapsed(const time_difference *d)
{
    const elapsed *old = d->times[0], *new = d->times[1];
    if (!old || !new)
        return (time_pair){-1, .after = -1};
    return judge(old->steady.whole, MAX(new->steady.whole / d->length + d->unrepeated, 0),
                 d->kernels.noise + d->communication +
                     HOST_DRIFT * (old->steady.whole - old->steady.spent[TIME_KERNELS]) +
                     MAX(old->longest_wait, new->longest_wait / d->length));
}

static const char *other_gpus(survey *s, const occplan_kernel *old, const occplan_kernel *new)
{
    if (!old || !new || !old->gpu || !new->gpu ||
        (g_str_equal(old->gpu, new->gpu) && (old->sms == new->sms || MIN(old->sms, new->sms) < 0)))
        return NULL;
    return g_str_equal(old->gpu, new->gpu)
               ? occplan_survey_text(
                     s, "They ran on different GPUs, with %" PRId64 " and %" PRId64 " SMs.",
                     old->sms, new->sms)
               : occplan_survey_text(s, "They ran on different GPUs: %s and %s.", old->gpu,
                                     new->gpu);
}

/* Whether launches may be missing from its times. */
static bool is_partial(const occplan_kernels *kernels)
{
    for (size_t i = 0; i < kernels->items->len; i++)
        if (build_of(kernel_at(kernels, i))->recorded && kernel_at(kernels, i)->microseconds < 0)
            return true;
    return kernels->loses_times || (kernels->refused && kernels->refused->len);
}

static void note_doubts(survey *s, time_difference *d, const occplan_kernels *const both[2])
{
    const char *gpus =
        other_gpus(s, occplan_first_recorded(both[0]), occplan_first_recorded(both[1]));
    if (gpus)
        occplan_findings_add(d->findings, CODE_WHICH_GPU, OCCPLAN_CERTAIN, "%s", d->unfair = gpus);
    for (size_t side = 0; side < 2; side++) {
        const char *which = side ? "newer" : "older";
        if (is_partial(both[side]))
            d->unfair = occplan_findings_add(
                            d->findings, CODE_PARTLY_RECORDED, OCCPLAN_CERTAIN,
                            "In the %s one, some launches were refused, or not timed.", which)
                            ->message;
        if (d->times[side] && start_up_of(d->times[side]) > 0)
            occplan_findings_add(d->findings, CODE_START_UP, OCCPLAN_LIKELY,
                                 "The start-up of the %s one is left out.", which);
    }
    if (!d->times[0] || !d->times[1])
        occplan_findings_add(
            d->findings, CODE_PARTLY_RECORDED, OCCPLAN_CERTAIN,
            "%s has only sums of times, so waits are not compared, and the noise is a guess.",
            d->times[0]   ? "The newer one"
            : d->times[1] ? "The older one"
                          : "Each");
}

/* A single pass that loads its kernels as it goes is all start-up but for some last launches, and
 * those must not stand for it. */
static GArray *parts_to_compare(const occplan_kernels *kernels, elapsed *e)
{
    g_autoptr(GArray) steady = occplan_list_parts(kernels, e);
    double launches = 0;
    for (size_t i = 0; i < steady->len; i++)
        launches += g_array_index(steady, time_part, i).launches;
    if (!e || start_up_of(e) <= 0 || launches >= LEAST_REPEATS * steady->len)
        return g_steal_pointer(&steady);
    occplan_forget_start_up(e);
    return occplan_list_parts(kernels, e);
}

time_difference *occplan_compare_times(survey *s, const occplan_kernels *before,
                                       const occplan_kernels *after)
{
    time_difference *d = g_new(time_difference, 1);
    *d = (time_difference){g_array_new(FALSE, FALSE, sizeof(time_change)),
                           .findings = occplan_findings_new(), .max_slowdown = -1};
    const occplan_kernels *const both[] = {before, after};
    for (size_t side = 0; side < 2; side++)
        d->times[side] = occplan_elapsed_new(s, &both[side], 1);
    g_autoptr(GArray) old = parts_to_compare(before, d->times[0]);
    g_autoptr(GArray) new = parts_to_compare(after, d->times[1]);
    g_autoptr(GPtrArray) matched = occplan_match_parts(s, (GArray *[]){old, new});
    note_doubts(s, d, both);
    if ((d->length = length_of(matched)) <= 0) {
        d->length = 1;
        d->unfair = occplan_findings_add(d->findings, CODE_UNEXPLAINED, OCCPLAN_CERTAIN,
                                         "They have no timed kernel or operator in common.")
                        ->message;
    }
    list_changes(s, d, matched);
    d->whole = s->pattern ? (time_pair){-1, .after = -1} : compare_elapsed(d);
    return d;
}

void occplan_time_difference_free(time_difference *d)
{
    for (size_t i = 0; i < d->changes->len; i++)
        g_ptr_array_unref(change_at(d, i)->with);
    g_array_unref(d->changes);
    g_clear_pointer(&d->times[0], occplan_elapsed_free);
    g_clear_pointer(&d->times[1], occplan_elapsed_free);
    occplan_findings_free(d->findings);
    g_free(d);
}

static double percent_of(time_pair pair)
{
    return 100 * growth_of(pair) / MAX(pair.before, 1e-3);
}

const char *occplan_slowdown_failure(survey *s, const time_difference *d, double percent)
{
    if (d->unfair)
        return occplan_survey_text(s, "It cannot be judged. %s", d->unfair);
    if (percent_of(d->kernels) > percent && d->kernels.verdict == CHANGE_SLOWER)
        return occplan_survey_text(s, "The kernels take %.1f%% longer.", percent_of(d->kernels));
    if (percent_of(d->whole) > percent && d->whole.verdict == CHANGE_SLOWER)
        return occplan_survey_text(s, "The elapsed time is %.1f%% longer.", percent_of(d->whole));
    if (d->whole.before > 0 &&
        100 * (growth_of(d->whole) - d->whole.noise / 2) > percent * d->whole.before)
        return occplan_survey_text(
            s, "It cannot be judged. The elapsed time is %.1f%% longer, which is within the noise.",
            percent_of(d->whole));
    return percent_of(d->kernels) > percent
               ? occplan_survey_text(s,
                                     "It cannot be judged. The kernels take %.1f%% longer, which "
                                     "is within the noise.",
                                     percent_of(d->kernels))
               : NULL;
}
