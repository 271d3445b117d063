/* The figures by which configs are alike. */
#ifndef OCCPLAN_SEARCH_TRAITS_H
#define OCCPLAN_SEARCH_TRAITS_H

#include "support/error.h"

#include <occplan/search.h>

/* Those that are the same for all configs are left out, and the others have a deviation of 1. */
typedef struct {
    size_t configs, count;
    double *values; /* trait by trait */
    bool *is_label;
    bool *cannot_launch; /* of each config */
} traits;

/* Clear them after an error too. */
occplan_status occplan_traits_of(const occplan_search_space *space, traits *t,
                                 occplan_error *error);
void occplan_traits_clear(traits *t);

/* From 0 to 1: how closely the times of two configs go together. */
double occplan_likeness(const traits *t, size_t a, size_t b);

#endif
