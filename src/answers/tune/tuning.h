/* The forms of some kernels. */
#ifndef OCCPLAN_ANSWERS_TUNE_TUNING_H
#define OCCPLAN_ANSWERS_TUNE_TUNING_H

#include "answers/question.h"
#include "code/ptx_edit.h"
#include "code/ptxas.h"
#include "code/spill_sites.h"

/* One way to build and launch a kernel. */
typedef struct {
    const char *kind;
    kernel_bounds bounds;
    occplan_launch launch; /* with the form's own figures, once it is built */
    char *line;            /* to write; NULL for the original */

    GBytes *cubin; /* NULL until it is built, and when ptxas refused it */
    char *refusal;
    int64_t spill_stores, stack, code_bytes;
    int64_t blocks_per_sm; /* -1 without a block size */
    double occupancy;      /* without one, the most that the registers allow */
    spill_sites sites;
    bool unlinked, suggested;
} form;

typedef struct {
    const char *name, *symbol, *file;
    const occplan_kernel *ptx, *shipped; /* either may be NULL */
    assembler_call call;
    const char *toolkit; /* of that assembler */
    GPtrArray *forms;    /* the original first; empty when it is skipped */
    const char *skipped;
    occplan_findings *findings;
} tuned_kernel;

typedef struct {
    const occplan_gpu *gpu;
    GPtrArray *kernels;
    size_t rebuilt, form_count;
} tuning;

static inline form *form_at(const tuned_kernel *k, size_t index)
{
    return k->forms->pdata[index];
}

/* forms.c */

form *form_new(const char *kind, const occplan_launch *launch, kernel_bounds bounds);
void form_free(void *data);

/* Adds a form for each step of blocks per SM to a kernel whose original is built. */
void add_bounded_forms(tuned_kernel *k, const occplan_gpu_info *gpu);

/* Adds, for each built one that spills, a form that spills to shared memory. */
void add_smem_spilling_forms(tuned_kernel *k);

/* Drops those that were refused or changed nothing, and marks the one to time first. */
void settle_forms(tuned_kernel *k, const occplan_gpu *gpu);

/* building.c */

/* Builds, on all cores, each form that was not tried yet. */
void build_forms(question *q, const tuning *t, const char *stage);

/* choosing.c */

/* Adds an entry for each kernel that the question asks for, with its PTX or why it is skipped. */
occplan_status choose_kernels(question *q, tuning *t);

#endif
