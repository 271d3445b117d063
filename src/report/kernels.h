/* The kernels of a file. `gpu` and `plan` are NULL for one whose GPU is unknown. */
#ifndef OCCPLAN_REPORT_KERNELS_H
#define OCCPLAN_REPORT_KERNELS_H

#include "report/reports.h"

#include <occplan/readers.h>

typedef struct {
    document *doc;
    doc_part *headline;
    doc_table *table;
    GHashTable *names; /* as shown, by symbol */
    size_t count, refused, unplanned, unsized, notes;
} kernel_report;

kernel_report report_kernels_begin(document *doc);
void kernel_report_clear(kernel_report *report);
void report_kernel(kernel_report *report, const occplan_kernel *kernel, const occplan_gpu *gpu,
                   const occplan_plan *plan);
void report_kernels_end(kernel_report *report);

/* The two halves of a kernel's object. In a library, each is shared by many kernels. */
json_t *json_of_kernel_name(const char *symbol);
json_t *json_of_kernel_figures(const occplan_kernel *kernel, const occplan_gpu *gpu,
                               const occplan_plan *plan);

#endif
