/* One run of the command. */
#ifndef OCCPLAN_CLI_CLI_H
#define OCCPLAN_CLI_CLI_H

#include "options.h"
#include "show/views.h"
#include "support/names.h"

#define PROGRAM_OPERANDS "PROGRAM [ARG...]"

typedef struct command command;

typedef struct {
    const command *command;
    question *q;
    report_format format;
} cli;

enum {
    MOST_OPTION_TABLES = 10
};

struct command {
    const char *name;
    const char *operands; /* NULL: it takes none; in brackets: it needs none */
    const char *summary;
    const char *examples;
    const option *options[MOST_OPTION_TABLES + 1];
    asker *ask;
    const view *view;
    struct {
        const char *name;
        asker *ask;
        const view *view;
    } with_flag;           /* which makes it another question */
    asker *ask_of_program; /* in place of `ask`, when the operands follow -- */
    /* In place of a view, for a file of one kind. */
    occplan_status (*write)(const cli *c, const void *result, FILE *out);
    const char *only_formats; /* what it then says of Markdown and HTML */
    bool reads_as_it_writes;
    bool lists_gpus;   /* --gpu and --arch may be repeated */
    bool runs_program; /* the operands are a command line, which keeps standard output */
};

/* commands.c. The first is the default; NULL ends the list. */
extern const command *const commands[];

/* help.c */
void print_help(const command *about);

/* arguments.c: finds the command, and reads its flags and operands into the question. */
occplan_status parse_arguments(cli *c, char **argv);

/* calculator.c */
asker ask_calculator;
occplan_status write_calculator(const cli *c, const void *cargo_text, FILE *out);

/* written_files.c. Refuses an output that could not be written or is named twice, and from then on
 * refuses to read a file that is an output. */
occplan_status guard_written_files(question *q, bool reads_as_it_writes);

/* output.c */

/* Shows the answer in the chosen format, on standard output or in --output. */
occplan_status show_answer(const cli *c, const view *v, const answer *a, char **argv);

/* Makes sure that what was printed has arrived. */
occplan_status finish_standard_output(const cli *c);

void print_warning(const char *message);

/* Drawn on a terminal only, and wiped when `done` reaches `total`. */
void show_progress(const char *what, uint64_t done, uint64_t total);

#endif
