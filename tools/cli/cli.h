/* One run of the command. */
#ifndef OCCPLAN_CLI_H
#define OCCPLAN_CLI_H

#include "options.h"
#include "report/reports.h"
#include "support/autoptr.h"

#include <stdio.h>

typedef struct {
    const command *command;
    arguments args;
    occplan_error *error;
    occplan_catalog *catalog; /* NULL: the built-in tables */
    document *doc;
    json_t *json;
    bool answered_no, asked_driver;
    FILE *stream; /* once something has been written */
    char *draft;  /* the file that replaces --output when all is written */
} cli;

struct command {
    const char *name;
    command_set bit;
    occplan_status (*run)(cli *c);
    const char *operands; /* NULL: it takes none */
    const char *summary;
    const char *examples;
};

/* Ends with a NULL name. */
extern const command commands[];

occplan_status run_plan(cli *c);
occplan_status run_batch(cli *c);
occplan_status run_gpus(cli *c);
occplan_status run_capture(cli *c);
occplan_status run_probe(cli *c);
occplan_status run_verify(cli *c);
occplan_status run_matmul(cli *c);
occplan_status run_explain(cli *c);
occplan_status run_sweep(cli *c);
occplan_status run_inspect(cli *c);
occplan_status run_corun(cli *c);
occplan_status run_pipes(cli *c);

void print_help(const command *about);

static inline bool wants_json(const cli *c)
{
    return c->doc->format == FORMAT_JSON;
}

/* A flag's text; "true" for a switch; NULL when it was not given. */
static inline const char *flag(const cli *c, const char *name)
{
    return argument(&c->args, name);
}

/* Leaves `*value` alone when the flag was not given. */
occplan_status flag_count(cli *c, const char *name, uint64_t least, uint64_t most, uint64_t *value);

/* Refuses the first of `names` (ending with NULL) that was given. */
occplan_status refuse_flags(cli *c, const char *const *names, const char *why);

/* Sets the fields that have a flag. */
occplan_status apply_launch_flags(cli *c, occplan_launch *launch);

/* The launch from --from, if given, and then the flags. `*gpu` is the one that the file names. */
occplan_status read_launch(cli *c, occplan_launch *launch, occplan_gpu **gpu);

/* The kernels of a file that match --kernel, and of those the ones built for `gpu` (or NULL). */
occplan_status select_kernels(cli *c, const char *path, const occplan_gpu *gpu,
                              occplan_kernels **kernels, GPtrArray *selected);

/* How a GPU was asked for. Any of these may be NULL. */
typedef struct {
    const char *gpu, *arch, *device, *sms, *mig;
    const char *prefix; /* of their names in messages: "--" or "" */
} gpu_choice;

gpu_choice gpu_flags(const cli *c);

/* What the choice names, else `fallback`, else device 0, else NULL. With `probe_groups`, a live GPU
 * is probed for its cluster groups. */
occplan_status choose_gpu(cli *c, gpu_choice choice, const occplan_gpu *fallback, bool probe_groups,
                          occplan_gpu **gpu);

/* By the flags, where there must be one. */
occplan_status need_gpu(cli *c, const occplan_gpu *fallback, bool probe_groups, occplan_gpu **gpu);

static inline bool names_gpu(gpu_choice choice)
{
    return choice.gpu || choice.arch || choice.device;
}

/* The live GPU, which must be the one that the flags name, if they do. */
occplan_status open_device(cli *c, occplan_device **device);

/* What stands in when there is no GPU at all. */
GPtrArray *common_gpus(const cli *c);

/* For a command that writes as it goes. Others leave a document or JSON. */
occplan_status output_open(cli *c);
void output_json(const cli *c, const json_t *value, bool indented);
occplan_status output_finish(cli *c);
void output_abandon(cli *c);

void warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Drawn on a terminal only, and wiped when `done` reaches `total`. */
void show_progress(const char *what, uint64_t done, uint64_t total);

#endif
