/* --min-blocks, --min-occupancy and --baseline. */
#ifndef OCCPLAN_CLI_GATES_H
#define OCCPLAN_CLI_GATES_H

#include "cli.h"

typedef struct {
    uint64_t min_blocks;
    double min_occupancy;
    bool given;
    GHashTable *baseline; /* a list of earlier results by symbol; "" for a plan of its own */
    size_t compared;      /* with the baseline */
    GPtrArray *failures;  /* sentences */
} gates;

/* Kernels of a baseline log or binary are planned on `gpu`, or on their own target when NULL. */
occplan_status gates_read(cli *c, const occplan_gpu *gpu, gates *g);
void gates_clear(gates *g);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gates, gates_clear)

static inline bool gates_pass(const gates *g, const occplan_residency *residency)
{
    return residency->blocks_per_sm >= g->min_blocks &&
           residency->occupancy >= g->min_occupancy - 1e-9;
}

/* `symbol` is NULL for a launch that is not one of a file's kernels. */
void gates_check(gates *g, const char *symbol, const occplan_gpu *gpu, const occplan_plan *plan);

/* Adds the outcome to the JSON or the document, and to the exit status. */
occplan_status gates_report(cli *c, const gates *g);

/* Answers for one GPU: into `*json`, else a row of `comparison`, else the document. It clears
 * `answered_no` when the launch can run. */
typedef occplan_status (*gpu_answer)(cli *c, const occplan_gpu *gpu, const void *data, gates *g,
                                     doc_table *comparison, json_t **json);

/* Under the gates, on `gpu`, or on the common GPUs when that is NULL. */
occplan_status answer_on_gpus(cli *c, const occplan_gpu *gpu, const char *subject,
                              gpu_answer answer, const void *data);

#endif
