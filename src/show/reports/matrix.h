/* Kernels down, GPUs across. */
#ifndef OCCPLAN_SHOW_REPORTS_MATRIX_H
#define OCCPLAN_SHOW_REPORTS_MATRIX_H

#include "show/reports/kernels.h"

typedef struct {
    const survey *s;
    GArray *rows;       /* the most troubled first */
    GPtrArray *columns; /* a list of GPUs for each: one GPU, or all of one compute capability */
    GHashTable *column_of;
    size_t troubled, jitted, accepted; /* rows */
} matrix;

matrix matrix_of(const survey *s);
void matrix_clear(matrix *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(matrix, matrix_clear)

void report_matrix(document *doc, const matrix *m, size_t most_rows);

/* The files by the GPUs, if there are several, and the drivers that they need. */
void report_files(document *doc, const matrix *m, size_t most_rows);

/* With these columns first. */
doc_table *table_by_gpus(document *doc, const matrix *m, const char *alignment, const char *header);
size_t column_of(const matrix *m, const occplan_gpu *gpu);
const occplan_gpu_info *column_gpu(const matrix *m, size_t column);

static inline bool is_same_kernel(const occplan_cell *a, const occplan_cell *b)
{
    return a->name == b->name && a->file == b->file;
}

static inline bool has_many_files(const survey *s)
{
    const occplan_checked_file *first = occplan_survey_file(&s->public, 0);
    return s->files->len > s->gpus->len || (first && first->path != first->input);
}

const char *phrase_gpu_ids(document *doc, const GPtrArray *gpus);

#endif
