/* The latest part of a timeline without an end, whose events come roughly in order. */
#ifndef OCCPLAN_READERS_TIME_WINDOW_H
#define OCCPLAN_READERS_TIME_WINDOW_H

#include "readers/time/accountant.h"

typedef struct {
    timeline *events; /* add to it; NULL once the window is closed */
    accountant *accountant;
} time_window;

time_window occplan_window_open(occplan_kernels *texts);

/* If it is full, accounts for its older half and lets go of that. */
void occplan_window_advance(time_window *w);

/* As occplan_accountant_finish. */
time_account *occplan_window_close(time_window *w);

#endif
