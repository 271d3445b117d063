/* The GPUs that a search found. */
#ifndef OCCPLAN_ANSWERS_LISTING_H
#define OCCPLAN_ANSWERS_LISTING_H

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GPtrArray *gpus;
    bool one_named;
} gpu_listing;

#endif
