/* Which configs to time next, and when to stop. */
#include "search/belief.h"

#include <math.h>

enum {
    MOST_CONFIGS = 100000,
    MOST_SETTINGS = 256,
    SMALL_SPACE = 18,
    LEAST_BUDGET = 15,
    LEAST_BATCH = 4,
    OPENING = 7,
    BELIEVED_OPENING = 3,
    SAMPLE = 160 /* of the configs, from which the opening is chosen */
};

/* Stopping by the model's own confidence did worse than this, at the same cost. */
static const double BUDGET_PER_CUBE_ROOT = 3.75;
static const double NOTABLE_GAIN = 1.03; /* in the last batch; it earns another */
static const double LONGEST = 1.5;       /* of the budget, with those */
static const double FAILURE_COST = 0.5;  /* of a timing */
static const double SHORTER = 0.6;       /* of the budget, where the estimates prove right */
static const double RIGHT_WITHIN = 1.03; /* of the best time, for their favourite */
/* How far the estimates are trusted at first, and how much that counts against the times. */
static const double TRUST = 0.5, TRUST_WEIGHT = 0.1;
static const double VARIETY = 0.3; /* among their favourites */
/* The best config is often next to one that is too large, so a failure must not repel much. */
static const double FAILURE_LOSS = 0.35;
static const double JITTER = 0.15;
static const double LEAST_SPREAD = 0.01;

struct occplan_search {
    traits traits;
    belief belief;
    GRand *random;
    uint32_t *order; /* those that can launch, shuffled */
    size_t candidates, chosen_count, next_in_order;
    uint32_t *chosen; /* in turn */
    bool *is_chosen;
    double *times;      /* NAN until they are told */
    double *believed;   /* the loss by the estimates; or NULL */
    uint32_t favourite; /* of those */
    size_t budget, batch;
    bool budget_is_given;
};

/* What the model predicts: from 0 for the best to 1 for a hopeless one. It bends so that the
 * differences among slow configs count for little. */
static double loss_of(double time, double best)
{
    return isinf(time) ? FAILURE_LOSS : 1 - pow(best / time, 2);
}

static occplan_status check_space(const occplan_search_space *space, occplan_error *error)
{
    if (!space->count || space->count > MOST_CONFIGS)
        return BAD_INPUT(error, "configs: there are %u; expected from 1 to %d", space->count,
                         MOST_CONFIGS);
    if (space->setting_count > MOST_SETTINGS)
        return BAD_INPUT(error, "configs: have %u settings; the most is %d", space->setting_count,
                         MOST_SETTINGS);
    if (space->setting_count && !space->settings)
        return BAD_INPUT(error, "settings: is NULL");
    for (size_t i = 0; space->estimates && i < space->count; i++)
        if (!(space->estimates[i] >= 0))
            return BAD_INPUT(error, "estimates[%zu]: %g is not a time", i, space->estimates[i]);
    return OCCPLAN_OK;
}

static void take_estimates(occplan_search *s, const double *estimates)
{
    double best = INFINITY;
    for (size_t i = 0; i < s->candidates; i++)
        if (estimates[s->order[i]] > 0 && estimates[s->order[i]] < best)
            best = estimates[s->favourite = s->order[i]];
    s->believed = isinf(best) ? NULL : g_new(double, s->traits.configs);
    for (size_t i = 0; s->believed && i < s->traits.configs; i++)
        s->believed[i] =
            estimates[i] > 0 && isfinite(estimates[i]) ? loss_of(MAX(estimates[i], best), best) : 1;
}

static void shuffle_candidates(occplan_search *s)
{
    for (uint32_t i = 0; i < s->traits.configs; i++) {
        if (s->traits.cannot_launch[i])
            continue;
        int32_t place = g_rand_int_range(s->random, 0, (int32_t)s->candidates + 1);
        s->order[s->candidates++] = s->order[place];
        s->order[place] = i;
    }
}

/* The opening, and then whole batches. */
static size_t usual_budget(size_t candidates)
{
    if (candidates <= SMALL_SPACE)
        return candidates;
    double after_opening = BUDGET_PER_CUBE_ROOT * cbrt((double)candidates) - OPENING;
    return MAX(OPENING + LEAST_BATCH * (size_t)lround(after_opening / LEAST_BATCH), LEAST_BUDGET);
}

static void set_budget(occplan_search *s, size_t given)
{
    s->budget = given ? given : usual_budget(s->candidates);
    s->budget_is_given = given || s->budget == s->candidates;
    s->batch = s->budget >= s->candidates ? s->candidates : MAX(s->budget / 10, LEAST_BATCH);
}

occplan_status occplan_search_new(const occplan_search_space *space, occplan_search **search,
                                  occplan_error *error)
{
    occplan_search_space given = OCCPLAN_SEARCH_SPACE_INIT;
    if (!search)
        return BAD_INPUT(error, "the output is NULL");
    TRY(occplan_read_sized(&given, sizeof given, SIZE_THROUGH(occplan_search_space, seed), space,
                           "occplan_search_space", error));
    TRY(check_space(&given, error));
    occplan_search *s = g_new(occplan_search, 1);
    *s = (occplan_search){.random = g_rand_new_with_seed(given.seed),
                          .order = g_new0(uint32_t, given.count),
                          .chosen = g_new(uint32_t, given.count),
                          .is_chosen = g_new0(bool, given.count),
                          .times = g_new(double, given.count)};
    occplan_status status = occplan_traits_of(&given, &s->traits, error);
    s->belief = occplan_belief_about(&s->traits);
    if (status != OCCPLAN_OK) {
        occplan_search_free(s);
        return status;
    }
    for (size_t i = 0; i < given.count; i++)
        s->times[i] = NAN;
    shuffle_candidates(s);
    set_budget(s, given.budget);
    if (given.estimates)
        take_estimates(s, given.estimates);
    *search = s;
    return OCCPLAN_OK;
}

void occplan_search_free(occplan_search *search)
{
    if (!search)
        return;
    occplan_belief_clear(&search->belief);
    occplan_traits_clear(&search->traits);
    g_rand_free(search->random);
    g_free(search->order);
    g_free(search->chosen);
    g_free(search->is_chosen);
    g_free(search->times);
    g_free(search->believed);
    g_free(search);
}

/* Among the first that were chosen; -1 if none has run. */
static int64_t best_of_first(const occplan_search *s, size_t count)
{
    int64_t best = -1;
    for (size_t i = 0; i < count; i++)
        if (s->times[s->chosen[i]] < (best < 0 ? INFINITY : s->times[best]))
            best = s->chosen[i];
    return best;
}

static double best_time(const occplan_search *s, size_t count)
{
    int64_t best = best_of_first(s, count);
    return best < 0 ? INFINITY : s->times[best];
}

int64_t occplan_search_best(const occplan_search *search)
{
    return search ? best_of_first(search, search->chosen_count) : -1;
}

/* Left to itself, it also goes on for as long as nothing has run. */
static bool is_worth_going_on(const occplan_search *s)
{
    double spent = 0;
    double best = best_time(s, s->chosen_count);
    for (size_t i = 0; i < s->chosen_count; i++)
        spent += isinf(s->times[s->chosen[i]]) ? FAILURE_COST : 1;
    double budget = (double)s->budget;
    if (s->believed && s->times[s->favourite] <= RIGHT_WITHIN * best)
        budget *= SHORTER;
    if (spent + 1 <= budget || isinf(best))
        return true;
    double before_last_batch = best_time(s, s->chosen_count - MIN(s->batch, s->chosen_count));
    return spent < LONGEST * budget && before_last_batch > NOTABLE_GAIN * best;
}

static size_t next_batch_size(const occplan_search *s)
{
    size_t usual = MAX(s->batch, OPENING - MIN(s->chosen_count, OPENING));
    if (s->budget_is_given)
        return MIN(usual, s->budget - MIN(s->chosen_count, s->budget));
    return is_worth_going_on(s) ? usual : 0;
}

typedef struct {
    double *losses; /* that are expected */
    double spread;
} forecast;

/* The estimates count for as much as the times so far bear them out. */
static forecast forecast_of(const occplan_search *s)
{
    size_t configs = s->traits.configs;
    double best = best_time(s, s->chosen_count);
    g_autofree double *seen = g_new(double, configs);
    double count = 0, loss = 0, believed = 0, products = 0, squares = 0, spread = 0;
    for (size_t i = 0; i < configs; i++) {
        seen[i] = isnan(s->times[i]) ? NAN : loss_of(s->times[i], best);
        if (isnan(seen[i]))
            continue;
        double loss_step = seen[i] - loss;
        double own = s->believed ? s->believed[i] : 0;
        double belief_step = own - believed;
        loss += loss_step / ++count;
        believed += belief_step / count;
        spread += loss_step * (seen[i] - loss);
        products += belief_step * (seen[i] - loss);
        squares += belief_step * (own - believed);
    }
    double trust = CLAMP((products + TRUST_WEIGHT * TRUST) / (squares + TRUST_WEIGHT), 0, 1);
    forecast f = {g_new(double, configs), count > 1 ? MAX(sqrt(spread / count), LEAST_SPREAD) : 1};
    for (size_t i = 0; i < configs; i++)
        f.losses[i] = loss + (s->believed ? trust * (s->believed[i] - believed) : 0);
    occplan_belief_correct(&s->belief, seen, f.losses);
    return f;
}

static double expected_gain(const occplan_search *s, forecast f, size_t config)
{
    double deviation = f.spread * sqrt(s->belief.doubt[config]) + 1e-9;
    double ahead = -f.losses[config] / deviation;
    return deviation *
           (ahead * erfc(-ahead / G_SQRT2) / 2 + exp(-ahead * ahead / 2) / sqrt(2 * G_PI));
}

/* Before any time is known, it takes those that say most about the rest, or the believed best. */
static double opening_worth(occplan_search *s, size_t place)
{
    size_t config = s->order[place], sample = MIN(s->candidates, SAMPLE);
    if (s->believed && s->chosen_count < BELIEVED_OPENING)
        return -s->believed[config] + VARIETY * sqrt(s->belief.doubt[config]);
    return place < sample ? occplan_belief_lesson(&s->belief, config, s->order, sample) *
                                g_rand_double_range(s->random, 1 - JITTER, 1 + JITTER)
                          : 0;
}

/* -1 if there is none left. */
static int64_t next_config(occplan_search *s, forecast f)
{
    while (s->next_in_order < s->candidates && s->is_chosen[s->order[s->next_in_order]])
        s->next_in_order++;
    if (s->next_in_order == s->candidates)
        return -1;
    uint32_t next = s->order[s->next_in_order];
    double most = -INFINITY;
    for (size_t i = s->next_in_order; i < s->candidates && !occplan_belief_is_full(&s->belief);
         i++) {
        if (s->is_chosen[s->order[i]])
            continue;
        double worth =
            s->chosen_count < OPENING ? opening_worth(s, i) : expected_gain(s, f, s->order[i]);
        if (worth > most)
            most = worth, next = s->order[i];
    }
    return next;
}

static void choose(occplan_search *s, uint32_t config)
{
    s->is_chosen[config] = true;
    s->chosen[s->chosen_count++] = config;
    occplan_belief_anchor(&s->belief, config);
}

size_t occplan_search_ask(occplan_search *search, uint32_t *indexes, size_t room)
{
    occplan_search *s = search;
    if (!s || !indexes)
        return 0;
    size_t size = next_batch_size(s);
    size_t wanted = MIN(size, room);
    forecast f = wanted && !occplan_belief_is_full(&s->belief) ? forecast_of(s) : (forecast){0};
    size_t count = 0;
    for (int64_t next = 0; count < wanted && (next = next_config(s, f)) >= 0; count++)
        choose(s, indexes[count] = (uint32_t)next);
    g_free(f.losses);
    return count;
}

occplan_status occplan_search_tell(occplan_search *search, uint32_t index, double time,
                                   occplan_error *error)
{
    if (!search || index >= search->traits.configs)
        return BAD_INPUT(error, "the search has no config %u", index);
    if (!(time > 0))
        return BAD_INPUT(error, "configs[%u]: its time is %g; expected one above 0", index, time);
    if (!search->is_chosen[index])
        choose(search, index);
    search->times[index] = time;
    return OCCPLAN_OK;
}

void occplan_search_estimates(const occplan_search *search, double *times)
{
    if (!search || !times)
        return;
    double best = best_time(search, search->chosen_count);
    g_autofree double *losses = forecast_of(search).losses;
    for (size_t i = 0; i < search->traits.configs; i++) {
        double time =
            isnan(search->times[i]) ? best / sqrt(1 - CLAMP(losses[i], 0, 0.99)) : search->times[i];
        times[i] = isinf(time) || search->traits.cannot_launch[i] ? 0 : time;
    }
}
