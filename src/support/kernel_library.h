/* Telling a library's kernels from the user's own, by their names. It needs only libc. */
#ifndef OCCPLAN_SUPPORT_KERNEL_LIBRARY_H
#define OCCPLAN_SUPPORT_KERNEL_LIBRARY_H

#include <stdbool.h>

typedef struct {
    const char *name;
    bool communicates; /* it waits for other GPUs, on few SMs by design */
} kernel_library;

/* NULL for a kernel that is presumably the user's own. `name` is demangled. */
const kernel_library *occplan_library_of(const char *name);

#endif
