/* The part of a survey that accounts for recorded launches. */
#ifndef OCCPLAN_ANSWERS_TIME_RECORDING_H
#define OCCPLAN_ANSWERS_TIME_RECORDING_H

#include "answers/time/elapsed.h"
#include "support/kernel_library.h"

#include <occplan/recording.h>

typedef struct {
    occplan_usage public;
    uint32_t index;    /* among the listed cells */
    uint64_t capacity; /* blocks at once; 0: unknown */
    double idle_share; /* the bound, as a share of its own time */
    const char *hint;  /* the advice in a few words; or NULL */
    bool autotunes;
    double at_stake;      /* its steady time's share of the elapsed time, or else of the kernels' */
    GPtrArray *operators; /* its parts that have one, the most time first; or NULL */
} usage;

typedef struct {
    const occplan_finding *finding;
    double share;       /* as `at_stake`; -1: unknown */
    const usage *usage; /* the costliest that it is about; or NULL */
    size_t sizes;       /* how many it is about */
    double largest;     /* the share of that one */
} suggestion;

struct recording {
    occplan_recording public;
    survey *survey;
    GArray *usages; /* one for each listed cell that is recorded, in their order */
    GArray *leads, *refusals, *suggestions;
    elapsed *time; /* or NULL */
    GArray *parts;
    occplan_findings *findings, *advice;
    bool is_run;
};

static inline bool is_recorded(const cell *c)
{
    return build_of(c->public.kernel)->recorded;
}

static inline const usage *usage_at(const recording *r, size_t index)
{
    return &g_array_index(r->usages, usage, index);
}

/* Whether its advice is about its grid. Less idleness than this is not worth a word. */
static inline bool is_about_idle_sms(const usage *u)
{
    return u->idle_share >= 0.10;
}

/* recording.c. Sets `s->recording` if any input is one, and puts those cells first in the list. */
void occplan_survey_account(survey *s, const occplan_catalog *catalog);
bool occplan_is_recording(const occplan_kernels *kernels);
/* NULL if no launch was recorded. */
const occplan_kernel *occplan_first_recorded(const occplan_kernels *kernels);
void occplan_recording_clear(recording *r);

/* suggestions.c */
void occplan_list_suggestions(recording *r);

/* usage.c. All but the share. */
usage occplan_usage_of(recording *r, const cell *c);

/* Why CUDA refused one of the `refused` of a run. The caller frees them. */
occplan_findings *occplan_refusal_causes(const occplan_catalog *catalog,
                                         const occplan_kernel *kernel);

#endif
