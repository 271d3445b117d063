/* Flags, as tables. Each ends with a row of zeros. */
#ifndef OCCPLAN_CLI_OPTIONS_H
#define OCCPLAN_CLI_OPTIONS_H

#include <stddef.h>

typedef struct {
    const char *group; /* starts one in --help, unless the row before is in it too */
    const char *name;
    const char *value; /* NULL for a switch */
    const char *help;
} option;

extern const option gpu_options[], launch_options[], from_option[], kernel_option[],
    block_gate_options[], memory_gate_options[], baseline_option[], output_options[],
    about_options[];

#endif
