/* One run of the command. */
#ifndef OCCPLAN_CLI_CLI_H
#define OCCPLAN_CLI_CLI_H

#include "answers/kernels/survey.h"
#include "options.h"
#include "show/json/json.h"
#include "show/reports/reports.h"

#include <stdio.h>

typedef struct command command;

typedef struct {
    const command *command;
    GHashTable *flags; /* the values of each that was given, in order; "true" for a switch */
    GStrv operands;
    char **program; /* the end of argv, for a command that runs one; otherwise NULL */
    report_format format;
    gpu_source source;
    occplan_error *error;
    survey *survey;               /* for a command that reads kernels or has gates */
    const survey_input *from;     /* the file of --from */
    const occplan_kernel *kernel; /* and the one in it that is meant */
} cli;

typedef struct {
    void *answer; /* the command's own struct, which starts as zeros */
    bool no;      /* the exit status is 1 */
    bool spoilt;  /* the output is whole and is kept, but `error` says what is wrong with it */
    bool blank;   /* the output is kept, but for want of a GPU it has no answer: the status is 3 */
    int ending; /* of a program that was run, as waitpid gives it; it comes before any other status
                 */
} result;

enum {
    MOST_OPTION_TABLES = 10
};

/* A command finds its answer and says nothing. The format then decides which function shows it. */
struct command {
    const char *name;
    const char *operands; /* NULL: it takes none; in brackets: it needs none */
    const char *summary;
    const char *examples;
    const option *options[MOST_OPTION_TABLES + 1];
    size_t answer_size;
    occplan_status (*run)(cli *c, result *r);
    void (*clear)(void *answer);
    void (*report)(document *doc, const void *answer);
    json_t *(*json)(const void *answer);
    /* In place of `json`, and of `report` too if that is NULL: for what is written as it goes. */
    occplan_status (*write)(cli *c, result *r, FILE *out);
    const char *only_formats; /* what it says of Markdown and HTML, when it has no `report` */
    bool reads_as_it_writes;
    bool lists_gpus;   /* --gpu and --arch may be repeated */
    bool runs_program; /* the operands are a command line, which keeps standard output */
};

/* commands.c. The first is the default; NULL ends the list. */
extern const command *const commands[];
void print_help(const command *about);

/* arguments.c: finds the command, and reads its flags and operands. */
occplan_status parse_arguments(cli *c, char **argv);

/* flags.c */

/* A flag's last value; "true" for a switch; NULL when it was not given. */
const char *flag(const cli *c, const char *name);

/* Leaves `*value` alone when the flag was not given. */
occplan_status flag_count(cli *c, const char *name, uint64_t least, uint64_t most, uint64_t *value);

/* Refuses the first of `names` (ending with NULL) that was given. */
occplan_status refuse_flags(cli *c, const char *const *names, const char *why);

/* Warns of each of `names` (ending with NULL) that was given. */
void ignore_flags(const cli *c, const char *const *names, const char *why);

void warn_of_repeated_flags(const cli *c);

/* Sets the fields that have a flag, of the launch and of the gates. */
occplan_status apply_flags(cli *c, kernel_settings *settings);

/* surveying.c */

/* Makes `c->survey` from the flags. */
occplan_status start_survey(cli *c);

/* The launch from --from, if given, and then the flags. `*gpu` is the one that the file names. With
 * `live`, the kernel is one built for the machine's own GPU. It starts the survey. */
occplan_status read_launch(cli *c, bool live, occplan_launch *launch, occplan_gpu **gpu);

/* Puts the launch on one GPU before the gates; `refusal` may be NULL. */
void gate_launch(cli *c, const occplan_gpu *gpu, const occplan_launch *launch,
                 const occplan_finding *refusal);
occplan_status finish_gates(cli *c, result *r);

/* which_gpu.c */

gpu_choice gpu_flags(const cli *c);

/* What the flags name, else `fallback`, else device 0. There must be one. */
occplan_status need_gpu(cli *c, const occplan_gpu *fallback, bool probe_groups, occplan_gpu **gpu);

/* The same, but without one it is the common GPUs. */
occplan_status choose_gpus(cli *c, const occplan_gpu *fallback, bool probe_groups,
                           GPtrArray **gpus);

/* The live GPU, which must be the one that the flags name, if they do. */
occplan_status open_device(cli *c, occplan_device **device);

/* written_files.c */

/* Refuses an output that could not be written or is named twice, and from then on refuses to read a
 * file that is an output. */
occplan_status guard_written_files(cli *c);

/* output.c */

/* Shows the result in the chosen format, on standard output or in --output. */
occplan_status show_result(cli *c, result *r, char **argv);

/* Makes sure that what was printed has arrived. */
occplan_status finish_standard_output(cli *c);

void warn(const char *format, ...) G_GNUC_PRINTF(1, 2);

/* Drawn on a terminal only, and wiped when `done` reaches `total`. */
void show_progress(const char *what, uint64_t done, uint64_t total);

#endif
