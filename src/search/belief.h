/* A Gaussian process over the configs. Its doubt falls once a config is chosen, before its value is
 * known, so the configs of one batch differ. */
#ifndef OCCPLAN_SEARCH_BELIEF_H
#define OCCPLAN_SEARCH_BELIEF_H

#include "search/traits.h"

typedef struct {
    size_t config;
    double deviation; /* of its value when it was chosen, with the noise */
    double effects[]; /* on each config; a column of the covariance's Cholesky factor */
} anchor;

typedef struct {
    const traits *traits;
    GPtrArray *anchors;
    double *doubt; /* each config's variance, which starts at 1 */
} belief;

belief occplan_belief_about(const traits *t);
void occplan_belief_clear(belief *b);

/* Whether it has as many anchors as it can afford. It then ignores more. */
bool occplan_belief_is_full(const belief *b);
void occplan_belief_anchor(belief *b, size_t config);

/* How much a config's value would say about some others. */
double occplan_belief_lesson(const belief *b, size_t config, const uint32_t *others, size_t count);

/* Corrects the `expected` value of each config by the anchors' `values`, of which NAN is unknown.
 */
void occplan_belief_correct(const belief *b, const double *values, double *expected);

#endif
