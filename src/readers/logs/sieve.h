/* Of a long log, only the lines near a phrase that some reader knows are kept. */
#ifndef OCCPLAN_READERS_LOGS_SIEVE_H
#define OCCPLAN_READERS_LOGS_SIEVE_H

#include "readers/logs/cues.h"

#include <stdbool.h>

typedef struct {
    cue_set *cues;  /* made when it is first needed; the owner frees it */
    bool in_table;  /* whose rows have no such phrases, so that all is kept from there on */
    size_t dropped; /* lines */
} sieve;

/* Drops lines of `text` after `from`, which is the start of one. */
typedef void sifter(sieve *s, GString *text, size_t from);
sifter occplan_sift;

#endif
