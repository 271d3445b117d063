/* A plan for each row of a CSV file. They are handed over one by one, in constant memory. */
#ifndef OCCPLAN_ANSWERS_BATCH_BATCH_H
#define OCCPLAN_ANSWERS_BATCH_BATCH_H

#include "support/csv.h"

#include <occplan/plan.h>

/* It has either a problem, or all the rest. */
typedef struct {
    const occplan_csv_row *input;
    const occplan_gpu *gpu;
    const occplan_launch *launch;
    const occplan_residency *residency;
    const occplan_plan *plan; /* only for JSON */
    const char *problem;
} batch_row;

typedef void row_taker(void *taker, const batch_row *row);

typedef struct batch {
    const occplan_csv_row *header;
    /* The answer's verdict is complete only after this. */
    occplan_status (*each_row)(const struct batch *rows, row_taker *take, void *taker);
} batch;

/* The columns that are added to the input's. */
static const char *const batch_results[] = {"schema",
                                            "gpu",
                                            "block_threads",
                                            "launchable",
                                            "blocks_per_sm",
                                            "api_blocks_per_sm",
                                            "concurrent_blocks",
                                            "occupancy",
                                            "max_threads_per_block",
                                            "waves",
                                            "carveout_bytes",
                                            "limiters",
                                            "error",
                                            NULL};

#endif
