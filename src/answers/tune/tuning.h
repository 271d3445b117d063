/* The forms of some kernels. */
#ifndef OCCPLAN_ANSWERS_TUNE_TUNING_H
#define OCCPLAN_ANSWERS_TUNE_TUNING_H

#include "answers/question.h"
#include "answers/tune/speedup.h"
#include "code/freedom.h"
#include "code/ptx_edit.h"
#include "code/ptxas.h"
#include "code/spill_sites.h"

typedef enum {
    VERDICT_NONE, /* it has not run */
    VERDICT_SAME,
    VERDICT_CLOSE,
    VERDICT_DIFFERS,
    VERDICT_FAULTED,
    VERDICT_UNVERIFIED
} form_verdict;

/* What running a form showed. */
typedef struct {
    form_verdict verdict;
    double difference;   /* relative, where it is close */
    const char *problem; /* where it faulted */
    GArray *samples;     /* of timing_pair; NULL until it is timed */
    speedup speed;
    bool timed_again;
} form_trial;

/* One way to build and launch a kernel. */
typedef struct {
    const char *kind;
    kernel_bounds bounds;
    occplan_launch launch; /* with the form's own figures, once it is built */
    char *line;            /* to write; NULL for the original */
    GStrv changes;         /* the same, one by one */
    char *condition;       /* that must hold for it; or NULL */

    GBytes *cubin; /* NULL until it is built, and when ptxas refused it */
    GBytes *instructions;
    char *refusal;
    int64_t spill_stores, stack, code_bytes;
    int64_t blocks_per_sm; /* -1 without a block size */
    double occupancy;      /* without one, the most that the registers allow */
    spill_sites sites;
    bool unlinked, suggested, launchable;
    bool regridded; /* with other threads in all than the original has */
    form_trial trial;
} form;

typedef struct {
    const char *name, *symbol, *file;
    const occplan_kernel *ptx, *shipped; /* either may be NULL */
    assembler_call call;
    const char *toolkit; /* of that assembler */
    GPtrArray *forms;    /* the original first; empty when it is skipped */
    const char *skipped;
    occplan_findings *findings;

    /* The rest is of a kernel that a program launched. */
    const void *capture;
    launch_freedom freedom;
    const char *place;             /* in the source; or NULL */
    const occplan_finding *advice; /* the planner's, for the captured launch; or NULL */
    const char *without_ptx;       /* why only its launch can change; or NULL */
    uint32_t largest_block;        /* if it is launched with several sizes; else 0 */
    int64_t launches;              /* with the sizes of the captured one */
    double microseconds;           /* of each of those, in the program */
    double share, captured_share;  /* of the program's GPU time: all its launches, and those */
    uint32_t blocks_needed;        /* per SM, for the whole grid to run at once, or all that fit */
    bool cold;                     /* whether it was timed with the L2 cache flushed */
    bool unfinished;               /* the time ran out */
    const char *unverified;        /* why no form can be recommended; or NULL */
    const form *best;
    const char *reason; /* why that is faster */
} tuned_kernel;

typedef struct {
    const occplan_gpu *gpu;
    GPtrArray *kernels;
    size_t rebuilt, form_count;
    bool of_program, interrupted;
    double tolerance;
    occplan_findings *findings; /* of the program's run */
} tuning;

#define EACH_KERNEL(k, t)                                                                          \
    for (tuned_kernel **each = (tuned_kernel **)(t)->kernels->pdata, *(k) = NULL;                  \
         each && each < (tuned_kernel **)(t)->kernels->pdata + (t)->kernels->len && ((k) = *each); \
         each++)

static inline const char *verdict_name(form_verdict verdict)
{
    return (const char *[]){NULL, "same", "close", "differs", "faulted", "unverified"}[verdict];
}

static inline bool has_bounds(const form *f)
{
    return f->bounds.min_blocks || f->bounds.regs;
}

/* Of the program's GPU time. */
static inline double share_saved(const tuned_kernel *k)
{
    return k->best ? k->captured_share * (1 - 1 / k->best->trial.speed.ratio) : 0;
}

static inline form *form_at(const tuned_kernel *k, size_t index)
{
    return k->forms->pdata[index];
}

/* forms.c */

form *form_new(const char *kind, const occplan_launch *launch, kernel_bounds bounds);
form *form_from(const form *base, const char *kind, kernel_bounds bounds);
void form_free(void *data);

/* Takes the form over, unless the kernel has one like it. */
void add_form(tuned_kernel *k, form *f);

/* Adds a form for each step of blocks per SM, launched as `base` is. The original must be built. */
void add_bounded_forms(tuned_kernel *k, const form *base, const occplan_gpu_info *gpu);

/* Adds, for each built one that spills, a form that spills to shared memory. */
void add_smem_spilling_forms(tuned_kernel *k);

/* Drops those that were refused or changed nothing. */
void drop_futile_forms(tuned_kernel *k);
void suggest_form(tuned_kernel *k, const occplan_gpu *gpu);

/* launches.c. Adds the forms that launch the code of `base` in other ways. */
void add_launch_forms(tuned_kernel *k, const form *base, const occplan_gpu_info *gpu);

/* changes.c */

/* What to write for a form, as separate lines; empty for the original. For g_strfreev. */
GStrv changes_of(const tuned_kernel *k, const form *f);

/* What must hold in the program for them; NULL when nothing. For g_free. */
char *condition_of(const tuned_kernel *k, const form *f);

/* What the planner sees change. For g_free. */
char *reason_for(const tuned_kernel *k, const form *f, const occplan_gpu_info *gpu);

/* building.c */

/* Builds, on all cores, each form that was not tried yet. */
void build_forms(question *q, const tuning *t, const char *stage);

void count_blocks(const occplan_gpu_info *gpu, form *f);

/* originals.c */

/* Builds the original of each kernel that has PTX, with the first ptxas that can. */
occplan_status build_originals(question *q, const tuning *t);

/* Why ptxas refused the original; NULL when it is built. */
const char *why_not_built(const tuned_kernel *k);
void compare_with_shipped(const tuned_kernel *k);

/* choosing.c */

tuned_kernel *tuned_kernel_new(survey *s, const char *symbol);
void tuned_kernel_free(void *data);

/* Gives the kernel the builds that this GPU would use. Says why there is no PTX among them, or
 * NULL.
 */
const char *take_builds(survey *s, tuned_kernel *k, const family *f, const occplan_gpu *gpu);

/* Adds an entry for each kernel that the question asks for, with its PTX or why it is skipped. */
occplan_status choose_kernels(question *q, tuning *t);

#endif
