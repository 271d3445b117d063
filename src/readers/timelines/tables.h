/* The GPU traces that `nsys stats` and nvprof print, as aligned text or as CSV. */
#ifndef OCCPLAN_READERS_TIMELINES_TABLES_H
#define OCCPLAN_READERS_TIMELINES_TABLES_H

#include "readers/formats.h"

/* Adds the launches of every such table in a text, and passes over the rest. */
occplan_status occplan_read_timeline_tables(occplan_kernels *kernels, const char *text,
                                            occplan_error *error);

#endif
