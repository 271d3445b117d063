/* Recording a program: starting it with the recorder in it, and collecting what that leaves. */
#ifndef OCCPLAN_RECORDER_RUN_H
#define OCCPLAN_RECORDER_RUN_H

#include "recorder/batches.h"
#include "recorder/journal.h"
#include "support/error.h"

#include <occplan/readers.h>
#include <occplan/trace.h>
#include <stdio.h>
#include <string.h>

/* It is done now and then, and again at once if it says true. */
typedef struct {
    bool (*work)(void *data);
    void *data;
} chore;

/* guest.c. Runs a program to its end, as if it had been started in our place. `*ending` is as
 * waitpid gives it. */
occplan_status occplan_host_program(char *const *argv, char *const *environment, chore meanwhile,
                                    int *ending, occplan_error *error);

static inline bool has_sizes_of(const occplan_kernel *kernel, const journal_request *request)
{
    return kernel->smem == request->smem &&
           memcmp(&kernel->grid, request->grid, sizeof request->grid) == 0 &&
           memcmp(&kernel->threads, request->threads, sizeof request->threads) == 0;
}

/* The launch that was traced. */
typedef struct {
    char *symbol; /* NULL when there is none */
    journal_request request;
    int64_t regs, local_bytes;
    uint64_t untraced_ns;
} traced_launch;

typedef struct program_run {
    const char *pattern;   /* of the kernels to trace, or to capture; or NULL */
    const char *capture;   /* how many kernels to capture, as digits; or NULL */
    const char *skip;      /* how many of its launches to pass over, as digits; or NULL */
    bool (*has_gpu)(void); /* asked only when nothing was recorded */

    char *folder; /* temporary */
    char *text;   /* of the run's file; kept in memory, since the disk may be full */
    size_t length;
    bool started;
    int ending;
    int driver_version;
    traced_launch traced;
} program_run;

/* run.c */

occplan_status occplan_run_program(program_run *run, char *const *argv, occplan_error *error);

/* The blocks of `run->traced`, which is this launch on this GPU. */
occplan_status occplan_run_trace(const program_run *run, const char *name, const occplan_gpu *gpu,
                                 const occplan_launch *launch, occplan_trace **trace,
                                 occplan_error *error);

/* Removes the folder. It may be called again. */
void occplan_run_clear(program_run *run);

/* collect.c. Writes the journals in the folder as one run file. */
occplan_status occplan_collect_journals(program_run *run, batch_reader *batches, FILE *out,
                                        occplan_error *error);

/* stragglers.c. Whether a process of the run in this folder is still there. */
bool occplan_has_stragglers(const char *folder);

/* stubs.c. The symbol of the function at this address in a program or library; NULL if it has none.
 * Free it with g_free. */
char *occplan_function_at(const char *path, uint64_t address);

#endif
