/* Pictures. Each adds itself to a document that can show it, and otherwise does nothing. */
#ifndef OCCPLAN_SHOW_REPORTS_FIGURES_H
#define OCCPLAN_SHOW_REPORTS_FIGURES_H

#include "answers/launch/planned.h"
#include "show/document/document.h"

/* Occupancy against threads, registers and shared memory. */
void figure_occupancy(document *doc, const planned *p);

/* Time against blocks: as predicted, and as measured when there are `timings`. */
void figure_staircase(document *doc, const occplan_residency *residency,
                      const occplan_timings *timings, const char *time_label);

/* The most blocks at once on each SM. This one has a text form too. */
void figure_sm_map(document *doc, const occplan_gpu_info *gpu, const uint32_t *blocks_by_sm,
                   size_t count, const char *caption);

void figure_timeline(document *doc, const occplan_trace *trace);

#endif
