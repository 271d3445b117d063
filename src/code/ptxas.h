/* The user's assembler. */
#ifndef OCCPLAN_CODE_PTXAS_H
#define OCCPLAN_CODE_PTXAS_H

#include "readers/kernels.h"

/* The paths of all that there are, the likeliest first. `prefix`, which may be NULL, is one more
 * Python environment to look in. */
GPtrArray *find_assemblers(const char *prefix);

/* "13.0"; NULL when the program is no ptxas. For g_free. */
char *assembler_version(const char *path);

typedef struct {
    const char *path, *target, *symbol;
    const char *options; /* that a fatbin recorded; only those that shape the code are passed on */
    bool lines;
} assembler_call;

/* Compiles one kernel of a module, and leaves no file. The error quotes what ptxas said. */
occplan_status assemble(assembler_call call, const GString *ptx, GBytes **cubin, char **log,
                        occplan_error *error);

#endif
