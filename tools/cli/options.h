#ifndef OCCPLAN_CLI_OPTIONS_H
#define OCCPLAN_CLI_OPTIONS_H

#include "support/error.h"

typedef struct command command;

typedef unsigned command_set;
enum {
    IN_PLAN = 1 << 0,
    IN_BATCH = 1 << 1,
    IN_GPUS = 1 << 2,
    IN_CAPTURE = 1 << 3,
    IN_PROBE = 1 << 4,
    IN_VERIFY = 1 << 5,
    IN_MATMUL = 1 << 6,
    IN_EXPLAIN = 1 << 7,
    IN_SWEEP = 1 << 8,
    IN_INSPECT = 1 << 9,
    IN_CORUN = 1 << 10,
    IN_PIPES = 1 << 11
};

typedef struct {
    const char *group; /* starts a new one in --help */
    const char *name;
    const char *value; /* NULL for a switch */
    command_set commands;
    const char *help;
} option;

/* Ends with a NULL name. */
extern const option options[];

enum {
    MOST_OPTIONS = 80
};

typedef struct {
    char *values[MOST_OPTIONS];
    gboolean switches[MOST_OPTIONS];
    char **operands; /* ends with NULL */
} arguments;

/* Takes any command's flags. The first operand may be the command's name. */
occplan_status parse_arguments(char **argv, arguments *args, occplan_error *error);

/* Refuses a flag that the command does not take. */
occplan_status check_arguments(const arguments *args, command_set bit, const char *name,
                               occplan_error *error);
const char *argument(const arguments *args, const char *name);
void arguments_clear(arguments *args);

#endif
