/* How much faster a form is than the original, and how sure that is. */
#ifndef OCCPLAN_ANSWERS_TUNE_SPEEDUP_H
#define OCCPLAN_ANSWERS_TUNE_SPEEDUP_H

#include <stdbool.h>
#include <stddef.h>

enum {
    LEAST_PAIRS = 8 /* for an interval */
};

/* Two launches close together in time, so that a drift of the clock meets both. */
typedef struct {
    double original, form;
} timing_pair;

typedef struct {
    double microseconds, ratio; /* medians; 0 without pairs */
    double low, high;           /* hold the true ratio 99 times in 100; 0 with too few pairs */
} speedup;

speedup speedup_of(const timing_pair *pairs, size_t count);

/* Whether it stands clear of the noise, and is worth a change to the source. `toll` is what any
 * further changes must earn, as a factor. */
bool is_clear_gain(speedup s, double toll);

#endif
