#include "search/belief.h"

#include <math.h>

enum {
    MOST_ANCHORS = 256
};

static const double NOISE = 0.003; /* of the variance */

static const anchor *anchor_at(const belief *b, size_t index)
{
    return b->anchors->pdata[index];
}

belief occplan_belief_about(const traits *t)
{
    belief b = {t, g_ptr_array_new_with_free_func(g_free), g_new(double, t->configs)};
    for (size_t i = 0; i < t->configs; i++)
        b.doubt[i] = 1;
    return b;
}

void occplan_belief_clear(belief *b)
{
    g_ptr_array_unref(b->anchors);
    g_free(b->doubt);
}

bool occplan_belief_is_full(const belief *b)
{
    return b->anchors->len == MOST_ANCHORS;
}

static double covariance(const belief *b, size_t one, size_t other)
{
    double left = occplan_likeness(b->traits, one, other);
    for (size_t i = 0; i < b->anchors->len; i++)
        left -= anchor_at(b, i)->effects[one] * anchor_at(b, i)->effects[other];
    return left;
}

void occplan_belief_anchor(belief *b, size_t config)
{
    if (occplan_belief_is_full(b))
        return;
    anchor *a = g_malloc(sizeof *a + b->traits->configs * sizeof *a->effects);
    a->config = config;
    a->deviation = sqrt(b->doubt[config] + NOISE);
    for (size_t i = 0; i < b->traits->configs; i++) {
        a->effects[i] = covariance(b, config, i) / a->deviation;
        b->doubt[i] = MAX(b->doubt[i] - a->effects[i] * a->effects[i], 0);
    }
    g_ptr_array_add(b->anchors, a);
}

double occplan_belief_lesson(const belief *b, size_t config, const uint32_t *others, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += pow(covariance(b, config, others[i]), 2);
    return sum / (b->doubt[config] + NOISE);
}

void occplan_belief_correct(const belief *b, const double *values, double *expected)
{
    for (size_t i = 0; i < b->anchors->len; i++) {
        const anchor *a = anchor_at(b, i);
        double surprise = (values[a->config] - expected[a->config]) / a->deviation;
        for (size_t config = 0; config < b->traits->configs && !isnan(surprise); config++)
            expected[config] += surprise * a->effects[config];
    }
}
