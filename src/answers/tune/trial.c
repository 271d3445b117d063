/* The search for one kernel: check each form, time those that pass, combine the best, and then time
 * the winner afresh, since the best of many noisy figures is too good. */
#include "answers/tune/trial.h"

#include "support/statistics.h"

#include <math.h>

enum {
    LEAST_ROUNDS = 3,
    MOST_ROUNDS = 15,
    ENOUGH_PAIRS = 30,
    MOST_PAIRS = 200,
    MOST_FINALISTS = 3,
    CACHE_SAMPLES = 5,
    FEW_WAVES = 4,
    SHORT_MICROSECONDS = 1000, /* above this, caches hardly outlast a launch */
    STAGE_MICROSECONDS = 700000,
    LEAST_PATIENCE_SECONDS = 3,
    PATIENCE = 100 /* times the original's time */
};

static const double COST_OF_A_CHANGE = 1.025; /* which a form must earn over a simpler one */
static const double WORTH_A_LOOK = 1.025;
static const double FAITHFUL = 1.25;
static const double NARROW = 1.01;
static const double EMPTY_KERNEL_MICROSECONDS = 1;

typedef struct {
    question *q;
    const tuning *tuning;
    tuned_kernel *k;
    replay replay;
    replay_order order; /* the original's, with how to time */
    gint64 deadline;
    double own_difference; /* between runs of the original */
    bool broken;
} trial;

static bool must_stop(const trial *t)
{
    return t->broken || *t->replay.interrupted;
}

static bool is_out_of_time(const trial *t)
{
    return must_stop(t) || (t->k->unfinished |= g_get_monotonic_time() > t->deadline);
}

static replay_order order_for(replay_order order, order_kind kind, const form *f)
{
    const occplan_launch *l = &f->launch;
    order.kind = kind;
    order.shape = (launch_shape){{l->grid.x, l->grid.y, l->grid.z},
                                 {l->threads.x, l->threads.y, l->threads.z}};
    order.smem = (uint32_t)l->smem;
    order.carveout = l->carveout;
    return order;
}

static replay_reply ask(trial *t, order_kind kind, const form *f)
{
    replay_reply reply =
        replay_ask(&t->replay, order_for(t->order, kind, f), has_bounds(f) ? f->cubin : NULL,
                   LEAST_PATIENCE_SECONDS + PATIENCE * 1e-6 * t->k->microseconds);
    t->broken |= reply.ending == REPLAY_UNABLE;
    return reply;
}

/* False when the form did not run to its end. */
static bool run(trial *t, order_kind kind, form *f, replay_reply *reply)
{
    *reply = ask(t, kind, f);
    if (reply->ending == REPLAY_FAULTED || reply->ending == REPLAY_HUNG) {
        f->trial.verdict = VERDICT_FAULTED;
        f->trial.problem = occplan_findings_text(t->k->findings, "%s", reply->problem);
        f->trial.speed = (speedup){0};
        t->broken |= f == form_at(t->k, 0);
    }
    return reply->ending == REPLAY_DONE;
}

static void check(trial *t, form *f)
{
    replay_reply reply;
    prelude for_timing = t->order.prelude;
    t->order.prelude = AFTER_NOTHING;
    bool ran = run(t, ORDER_CHECK, f, &reply);
    t->order.prelude = for_timing;
    if (!ran)
        return;
    double difference = MAX(MAX(reply.difference, t->own_difference), f->trial.difference);
    f->trial.verdict = t->k->unverified                               ? VERDICT_UNVERIFIED
                       : reply.match == MATCH_DIFFERS                 ? VERDICT_DIFFERS
                       : reply.match == MATCH_CLOSE || difference > 0 ? VERDICT_CLOSE
                                                                      : VERDICT_SAME;
    f->trial.difference = f->trial.verdict == VERDICT_CLOSE ? difference : 0;
}

static bool is_sound(const form *f)
{
    form_verdict verdict = f->trial.verdict;
    return verdict == VERDICT_SAME || verdict == VERDICT_CLOSE || verdict == VERDICT_UNVERIFIED;
}

static bool may_be_recommended(const trial *t, const form *f)
{
    return f->trial.verdict == VERDICT_SAME ||
           (f->trial.verdict == VERDICT_CLOSE && t->tuning->tolerance > 0 &&
            f->trial.difference <= t->tuning->tolerance);
}

static double time_once(trial *t, form *f)
{
    replay_reply reply;
    return run(t, ORDER_TIME, f, &reply) ? reply.microseconds : 0;
}

static void add_pair(form *f, timing_pair pair)
{
    if (pair.original <= 0 || pair.form <= 0)
        return;
    if (!f->trial.samples)
        f->trial.samples = g_array_new(FALSE, FALSE, sizeof pair);
    g_array_append_val(f->trial.samples, pair);
    f->trial.speed = speedup_of((timing_pair *)f->trial.samples->data, f->trial.samples->len);
}

/* Takes the prelude after which the original is nearest to its time in the program. Checking it
 * after itself shows whether that faults, and what more it writes. */
static void choose_prelude(trial *t)
{
    const form *original = form_at(t->k, 0);
    prelude best = AFTER_NOTHING;
    double least = INFINITY;
    for (prelude p = AFTER_REHEARSAL; p <= AFTER_FLUSH && t->k->microseconds < SHORT_MICROSECONDS;
         p++) {
        double times[CACHE_SAMPLES];
        replay_reply reply = {.ending = REPLAY_DONE};
        t->order.prelude = p;
        for (size_t i = 0; i < CACHE_SAMPLES && reply.ending == REPLAY_DONE; i++)
            times[i] = (reply = ask(t, ORDER_TIME, original)).microseconds;
        if (reply.ending != REPLAY_DONE ||
            (p == AFTER_ITSELF && ask(t, ORDER_CHECK, original).ending != REPLAY_DONE))
            continue;
        double own = occplan_median(times, CACHE_SAMPLES) - t->replay.start.microseconds;
        double off = fabs(log((MAX(own, 0) + EMPTY_KERNEL_MICROSECONDS) / t->k->microseconds));
        if (off < least - log(NARROW))
            best = p, least = off;
    }
    t->order.prelude = best;
    t->k->cold = best == AFTER_FLUSH;
}

/* A very large grid counts as a change more, since a smaller input would pay for its idle blocks.
 */
static double toll_of(const trial *t, const form *f)
{
    double waves = occplan_residency_of(occplan_gpu_describe(t->tuning->gpu), &f->launch).waves;
    guint count = g_strv_length(f->changes) + (f->regridded && waves > FEW_WAVES) +
                  (f->regridded && !same_dims(f->launch.threads, form_at(t->k, 0)->launch.threads));
    return pow(COST_OF_A_CHANGE, count - 1.0);
}

static double merit_of(const trial *t, const form *f)
{
    return may_be_recommended(t, f) ? f->trial.speed.ratio / toll_of(t, f) : 0;
}

/* NULL unless one is worth a look. */
static form *best_of(const trial *t, bool (*is_eligible)(const form *))
{
    form *best = NULL;
    for (size_t i = 1; i < t->k->forms->len; i++) {
        form *f = form_at(t->k, i);
        if (is_eligible(f) && f->trial.speed.ratio >= WORTH_A_LOOK &&
            merit_of(t, f) > (best ? merit_of(t, best) : 0))
            best = f;
    }
    return best;
}

static void show_progress_of(const trial *t, size_t done, size_t count)
{
    guint index = 0;
    g_ptr_array_find(t->tuning->kernels, t->k, &index);
    g_autofree char *stage = g_strdup_printf("trying kernel %u", index + 1);
    if (t->q->progress)
        t->q->progress(stage, done, count);
}

/* In each round, a form must be nearer to the best to stay. */
static void time_in_rounds(trial *t, size_t first)
{
    tuned_kernel *k = t->k;
    gint64 enough = g_get_monotonic_time() + STAGE_MICROSECONDS;
    for (size_t round = 0;
         round < MOST_ROUNDS && (round < LEAST_ROUNDS || g_get_monotonic_time() < enough);
         round++) {
        const form *best = best_of(t, is_sound);
        double bar = (best ? best->trial.speed.ratio : 1) / (1 + 0.2 / (double)MAX(round, 1));
        bool trims = round >= (t->order.prelude != AFTER_NOTHING ? 2 * LEAST_ROUNDS : 1);
        double original = must_stop(t) ? 0 : time_once(t, form_at(k, 0));
        add_pair(form_at(k, 0), (timing_pair){original, original});
        for (size_t i = first; i < k->forms->len && !is_out_of_time(t); i++) {
            form *f = form_at(k, i);
            if (!round)
                check(t, f);
            if (is_sound(f) && (!trims || f->trial.speed.ratio >= bar))
                add_pair(f, (timing_pair){original, time_once(t, f)});
            if (!round)
                show_progress_of(t, i - first, k->forms->len - first);
        }
        if (!round)
            show_progress_of(t, 0, 0);
        if (is_out_of_time(t))
            return;
    }
}

static void try_forms_from(trial *t, const form *const *bases, size_t count)
{
    tuned_kernel *k = t->k;
    const occplan_gpu_info *gpu = occplan_gpu_describe(t->tuning->gpu);
    size_t first = k->forms->len;
    for (size_t i = 0; i < count; i++) {
        if (bases[i] && !k->without_ptx && !has_bounds(bases[i]))
            add_bounded_forms(k, bases[i], gpu);
        if (bases[i])
            add_launch_forms(k, bases[i], gpu);
    }
    build_forms(t->q, t->tuning, "compiling forms");
    add_smem_spilling_forms(k);
    build_forms(t->q, t->tuning, "spilling to shared memory");
    drop_futile_forms(k);
    time_in_rounds(t, first);
}

static bool is_proven(trial *t, form *f)
{
    form *original = form_at(t->k, 0);
    gint64 enough = g_get_monotonic_time() + STAGE_MICROSECONDS;
    g_array_set_size(f->trial.samples, 0);
    for (size_t n = 0; n < MOST_PAIRS && !must_stop(t) && is_sound(f); n++) {
        double first = time_once(t, n % 2 ? f : original);
        double second = time_once(t, n % 2 ? original : f);
        add_pair(f, n % 2 ? (timing_pair){second, first} : (timing_pair){first, second});
        speedup s = f->trial.speed;
        if (n + 1 >= LEAST_PAIRS &&
            (g_get_monotonic_time() > enough || (n + 1 >= ENOUGH_PAIRS && s.high < NARROW * s.low)))
            break;
    }
    if (!must_stop(t) && is_sound(f))
        check(t, f);
    return !must_stop(t) && may_be_recommended(t, f) &&
           is_clear_gain(f->trial.speed, toll_of(t, f));
}

static bool has_own_code(const form *f)
{
    return !has_bounds(f);
}

static bool is_not_timed_again(const form *f)
{
    return !f->trial.timed_again;
}

static void search(trial *t)
{
    tuned_kernel *k = t->k;
    choose_prelude(t);
    try_forms_from(t, (const form *[]){form_at(k, 0)}, 1);
    const form *bases[] = {best_of(t, is_sound), best_of(t, has_own_code)};
    if (bases[0] && !is_out_of_time(t))
        try_forms_from(t, bases, G_N_ELEMENTS(bases));
    form *finalist = NULL;
    for (size_t i = 0; i < MOST_FINALISTS && !k->best && !must_stop(t) &&
                       (finalist = best_of(t, is_not_timed_again));
         i++) {
        finalist->trial.timed_again = true;
        k->best = is_proven(t, finalist) ? finalist : NULL;
    }
}

static void compare_with_program(const trial *t)
{
    double replayed = form_at(t->k, 0)->trial.speed.microseconds, own = t->k->microseconds;
    if (replayed <= 0 ||
        MAX(replayed, own) < FAITHFUL * MIN(replayed, own) + t->replay.start.microseconds)
        return;
    occplan_findings_add(t->k->findings, CODE_REPLAY_DIFFERS, OCCPLAN_CERTAIN,
                         "The replay takes %.4g us where the program's launches took %.4g, so a "
                         "gain may differ there too.",
                         replayed, own)
        ->evidence = "Its launches may vary with their data, or share the GPU with other work.";
}

#define NOT_CAPTURED                                                                               \
    "It may use what a capture lacks: textures, function pointers, memory from malloc in a "       \
    "kernel, or data outside its allocations."

static const char *why_not_replayed(const tuned_kernel *k, replay_reply start)
{
    if (start.ending == REPLAY_INTERRUPTED)
        return "It was interrupted.";
    if (start.ending == REPLAY_FAULTED || start.ending == REPLAY_HUNG)
        return occplan_findings_text(k->findings, "Its replay failed: %s. " NOT_CAPTURED,
                                     start.problem);
    if (start.ending != REPLAY_DONE)
        return occplan_findings_text(k->findings, "It cannot be replayed: %s.", start.problem);
    return start.match == MATCH_SAME && !start.reproduces
               ? "Its replay gives other results than the program got. " NOT_CAPTURED
               : NULL;
}

static void take_baseline(trial *t, replay_reply start)
{
    form_trial *original = &form_at(t->k, 0)->trial;
    if (start.match == MATCH_DIFFERS)
        t->k->unverified = "Its own results differ from run to run, by more than rounding.";
    else if (!start.written)
        t->k->unverified = "The captured launch changed no memory, so equal results prove nothing.";
    else if (start.match == MATCH_CLOSE)
        original->difference = t->own_difference = MAX(start.difference, G_MINDOUBLE);
    original->verdict = t->k->unverified    ? VERDICT_UNVERIFIED
                        : t->own_difference ? VERDICT_CLOSE
                                            : VERDICT_SAME;
}

void try_kernel(question *q, const tuning *tuned, tuned_kernel *k, gint64 deadline,
                const volatile sig_atomic_t *interrupted)
{
    replay_order order = {.float_bytes = k->freedom.float_bytes};
    order = order_for(order, ORDER_START, form_at(k, 0));
    trial t = {
        q, tuned, k, {k->capture, order, .interrupted = interrupted}, order, .deadline = deadline};
    replay_reply start = replay_start(&t.replay);
    if (!(k->skipped = why_not_replayed(k, start))) {
        take_baseline(&t, start);
        search(&t);
        compare_with_program(&t);
    }
    k->unfinished |= must_stop(&t);
    if (!k->skipped && form_at(k, 0)->trial.verdict == VERDICT_FAULTED)
        k->skipped =
            occplan_findings_text(k->findings, "Its replay failed after some launches: %s.",
                                  form_at(k, 0)->trial.problem);
    replay_stop(&t.replay);
    for (guint i = k->forms->len; i--;)
        if (k->skipped || !form_at(k, i)->trial.verdict)
            g_ptr_array_remove_index(k->forms, i);
}
