/* From a timeline to its account, in one piece or in many. */
#ifndef OCCPLAN_READERS_TIME_ACCOUNTANT_H
#define OCCPLAN_READERS_TIME_ACCOUNTANT_H

#include "readers/time/timeline.h"

typedef struct accountant accountant;

/* `texts` keeps those of the account. */
accountant *occplan_accountant_new(occplan_kernels *texts);

/* Takes the work that starts before `until` and is not marked as taken, and marks it. */
void occplan_accountant_take(accountant *a, timeline *t, int64_t until);

/* Frees it. NULL if there were no kernels, or if the times do not add up to a true account. */
time_account *occplan_accountant_finish(accountant *a);

#endif
