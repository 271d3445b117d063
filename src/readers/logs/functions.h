/* What a compiler's log says of functions, apart from a kernel's own lines. */
#ifndef OCCPLAN_READERS_LOGS_FUNCTIONS_H
#define OCCPLAN_READERS_LOGS_FUNCTIONS_H

#include "readers/kernels.h"

/* A kernel, as one 'Used N registers' line has it. */
typedef struct {
    occplan_kernel *kernel;
    int64_t frame;    /* without those of the functions that it calls; -1: unknown */
    bool whole_stack; /* the kernel's `stack_bytes` includes them */
    bool timed;       /* a 'Compile time' line follows */
    size_t run;       /* of ptxas */
} log_usage;

typedef struct {
    const char *name;
    int64_t stack, spills;
    size_t usage; /* the one that it is listed with; SIZE_MAX when there is none */
    bool timed;
} log_function;

typedef enum {
    WARNS_OF_SPILLS,
    WARNS_OF_RECURSION,
    WARNS_OF_SLOWNESS
} warning_kind;

typedef struct {
    warning_kind kind;
    const char *name; /* may be empty */
    int64_t spills;
    const char *words;
} log_warning;

/* Counts the stack and the spills of device functions against the kernels that call them. */
void occplan_charge_callers(occplan_kernels *kernels, const GArray *usages,
                            const GArray *functions);

void occplan_apply_warnings(occplan_kernels *kernels, const GArray *usages, const GArray *functions,
                            const GArray *warnings);

#endif
