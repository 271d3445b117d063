/* A kernel's PTX under other bounds. */
#ifndef OCCPLAN_CODE_PTX_EDIT_H
#define OCCPLAN_CODE_PTX_EDIT_H

#include "readers/kernels.h"

/* With neither `min_blocks` nor `regs`, the kernel keeps its own bounds. */
typedef struct {
    uint32_t threads, min_blocks; /* as in __launch_bounds__ */
    uint32_t regs;                /* as in __maxnreg__ */
    bool smem_spills;
} kernel_bounds;

/* The whole module. */
GString *ptx_with_bounds(const ptx_source *source, kernel_bounds bounds);

/* Whether it was compiled with -lineinfo or -G. */
bool ptx_has_lines(const ptx_source *source);

/* "file.cu:12", where it starts; NULL without lines. For g_free. */
char *ptx_place(const ptx_source *source);

/* Its statements, without comments, strings and line numbers. For g_free. */
char *ptx_plain_body(const char *body);

#endif
