/* Telling a library's kernels from the user's own, by their names. It needs only libc. */
#ifndef OCCPLAN_SUPPORT_KERNEL_LIBRARY_H
#define OCCPLAN_SUPPORT_KERNEL_LIBRARY_H

#include <stdbool.h>

typedef enum {
    COMPUTES,
    COMMUNICATES, /* it waits for other GPUs, on few SMs by design */
    AUTOTUNES     /* it only helps to choose among other kernels */
} kernel_role;

typedef struct {
    const char *name;
    kernel_role role;
} kernel_library;

/* NULL for a kernel that is presumably the user's own. `name` is demangled. */
const kernel_library *occplan_library_of(const char *name);
kernel_role occplan_role_of(const char *name);

#endif
