/* Kernels down, GPUs across. */
#ifndef OCCPLAN_SHOW_REPORTS_MATRIX_H
#define OCCPLAN_SHOW_REPORTS_MATRIX_H

#include "show/reports/kernels.h"

typedef struct {
    const survey *s;
    GArray *rows;       /* the most troubled first */
    GPtrArray *columns; /* a list of GPUs for each: one GPU, or all of one compute capability */
    GHashTable *column_of;
    size_t troubled, jitted; /* rows */
} matrix;

matrix matrix_of(const survey *s);
void matrix_clear(matrix *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(matrix, matrix_clear)

void report_matrix(document *doc, const matrix *m, size_t most_rows);

/* Higher is worse. */
int state_severity(occplan_state state);
const char *phrase_gpu_ids(document *doc, const GPtrArray *gpus);

#endif
