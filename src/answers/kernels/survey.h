/* Kernels by GPUs, with a cell for each. Gates and baselines are a policy over the cells. */
#ifndef OCCPLAN_ANSWERS_KERNELS_SURVEY_H
#define OCCPLAN_ANSWERS_KERNELS_SURVEY_H

#include "advice/findings.h"
#include "answers/gpus.h"
#include "answers/settings.h"
#include "readers/kernels.h"

/* Shared by the cells with one launch on one GPU, as most of a library's are. */
typedef struct {
    const occplan_gpu *gpu;
    occplan_launch launch; /* perhaps without a block size */
    uint32_t threads;
    occplan_residency residency;
    const occplan_finding *refusal;
    occplan_plan *plan; /* once occplan_survey_plan_outcomes has run */
} outcome;

typedef struct {
    occplan_cell public;
    const kernel_settings *settings;
    const outcome *outcome; /* also where the figures are not enough for the public ones; or NULL */
    uint32_t copies;        /* alike builds that it stands for */
} cell;

typedef struct recording recording;

/* One file. */
typedef struct {
    const char *path;
    occplan_kernels *kernels;
    bool is_recording; /* its findings are then those of the survey's recording */
} survey_input;

typedef struct {
    occplan_survey public;
    GArray *cells;  /* what the gates judge */
    GArray *listed; /* a cell for each build that `inspect` shows */
    GPtrArray *inputs;
    recording *recording;     /* NULL unless `inspect` was given one */
    const char *input_name;   /* in place of the path of a file that is only passing; or NULL */
    occplan_kernels *earlier; /* the baseline's */
    GPtrArray *gpus;          /* the columns of a check; otherwise just those that cells point to */
    GPtrArray *failures;
    size_t state_failures; /* the first so many are of cells that have a reason */
    GArray *differences;
    occplan_findings *findings;
    GPtrArray *warnings;
    uint32_t overridden; /* the launch's keys that have had their warning, as bits */

    kernel_settings settings; /* for every kernel, unless a project file says more */
    const char *pattern;      /* that chooses kernels; may be NULL */
    const char *baseline;     /* its path; may be NULL */
    bool wants_ptx;           /* to tell whether a GPU can load a kernel, also without a gate */
    bool gated;               /* whether any gate is given */

    GHashTable *outcomes, *names, *reasons;
    occplan_findings *reason_list;
    GStringChunk *texts;
    GPtrArray *arena;
} survey;

survey *occplan_survey_new(const kernel_settings *settings, const char *pattern,
                           const char *baseline);

static inline void survey_free(survey *s)
{
    occplan_survey_free((occplan_survey *)s);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(survey, survey_free)

static inline cell *cell_at(const GArray *cells, size_t index)
{
    return &g_array_index(cells, cell, index);
}

/* Whether it keeps a check from passing. */
static inline bool is_trouble(const occplan_cell *c)
{
    return c->failed || (c->state != OCCPLAN_STATE_RUNS && c->state != OCCPLAN_STATE_JIT);
}

/* The kernel as it is now, or as it was if it has been removed. */
static inline const occplan_cell *latest_side(const occplan_difference *d)
{
    g_assert(d->before || d->after);
    return d->after ? d->after : d->before;
}

/* These live as long as the survey. */
const char *occplan_survey_text(survey *s, const char *format, ...) G_GNUC_PRINTF(2, 3);
const char *occplan_survey_name(survey *s, const char *symbol);
const occplan_gpu *occplan_survey_keep_gpu(survey *s, const occplan_gpu *gpu);
const outcome *occplan_survey_outcome(survey *s, const occplan_gpu *gpu,
                                      const occplan_launch *launch);
const occplan_finding *occplan_survey_reason(survey *s, finding_code code, const char *message,
                                             const char *fix);

/* The residencies are enough for gates; this adds the gains and the findings. */
void occplan_survey_plan_outcomes(survey *s, bool without_block_size_too);

#define SURVEY_WARN(s, ...)                                                                        \
    g_ptr_array_add((s)->warnings, (void *)occplan_survey_text(s, __VA_ARGS__))

/* inputs.c */

/* `gpu`, which may be NULL, is the one to assume where the file names no target. */
occplan_status occplan_survey_read(survey *s, const char *path, const occplan_gpu *gpu,
                                   const survey_input **input, occplan_error *error);

bool occplan_survey_chooses(survey *s, const occplan_kernel *kernel);

/* The builds that the pattern chooses, and of those the ones that `gpu` (or NULL) would run. */
GPtrArray *occplan_survey_select(survey *s, const survey_input *input, const occplan_gpu *gpu);

/* Refuses a file that is cut off, or that holds code which cannot be read. */
occplan_status occplan_check_whole(const occplan_kernels *kernels, occplan_error *error);

/* Whether the input says too little of a build for any plan, and no flag makes up for it. */
static inline bool occplan_is_guesswork(const occplan_kernel *kernel,
                                        const kernel_settings *settings)
{
    return build_of(kernel)->lacks_figures && !settings->launch.regs;
}

/* Refuses a build that lacks its registers or static shared memory. */
occplan_status occplan_check_figures(const occplan_kernel *kernel, const kernel_settings *settings,
                                     occplan_error *error);

/* The one build that --from means. */
occplan_status occplan_survey_only_kernel(survey *s, const survey_input *input,
                                          const occplan_gpu *gpu, const occplan_kernel **only,
                                          occplan_error *error);

/* cells.c */

/* All builds of one symbol in one file, PTX too, module by module. */
typedef struct {
    const survey_input *input;
    const occplan_kernel **builds;
    size_t count;
} family;

/* Those of a file in the order of their first build. They live as long as the survey. */
GArray *occplan_survey_families(survey *s, const survey_input *input);

/* A cell for one build as it is, whether or not the GPU would load it. `gpu` may be NULL. */
cell occplan_build_cell(survey *s, const char *file, const occplan_kernel *kernel,
                        const occplan_gpu *gpu, const kernel_settings *settings);

/* What is shown of a cell; each is -1 when it is unknown. `smem` is static plus dynamic. */
typedef struct {
    int64_t regs, smem, spills, stack, blocks_per_sm;
} cell_figures;

cell_figures occplan_cell_figures(const occplan_cell *c);

/* Gives the cell the state and the figures of a launch. */
void occplan_plan_cell(survey *s, cell *c, const occplan_launch *launch);

/* Adds the cells of a kernel on a GPU: one for each different build and launch. */
void occplan_survey_add_family(survey *s, const family *f, const occplan_gpu *gpu,
                               const kernel_settings *const *launches, size_t launch_count);

/* Adds the cell of one launch, as given in full. `input` and `kernel` say where it came from, and
 * `refusal` why it cannot be built; each may be NULL. */
void occplan_survey_add_launch(survey *s, const survey_input *input, const occplan_kernel *kernel,
                               const occplan_gpu *gpu, const occplan_launch *launch,
                               const occplan_finding *refusal);

/* Why the GPU cannot load the kernel from its file; NULL unless that is certain. */
const occplan_finding *occplan_missing_image(survey *s, const survey_input *input,
                                             const occplan_kernel *kernel, const occplan_gpu *gpu);

/* loading.c */

typedef struct {
    occplan_state state; /* runs: it loads; whether it launches is another matter */
    int fitness;         /* of the builds that load */
    const occplan_kernel *kernel;
    const occplan_finding *reason;
} loading;

/* What the driver would do with the builds of one kernel in one module. */
loading occplan_find_image(survey *s, const occplan_kernel *const *builds, size_t count,
                           const occplan_arch *arch);
bool occplan_image_is(loading found, const occplan_kernel *build, const occplan_arch *arch);

/* gates.c */

typedef enum {
    SUBJECT_LAUNCH,  /* one launch, which is compared with a baseline of any name */
    SUBJECT_BUILDS,  /* the builds of some files, each on its own target */
    SUBJECT_KERNELS, /* the kernels of some files, on a GPU that was chosen */
    SUBJECT_MATRIX   /* the same on many, where a baseline without any of them fails and is no error
                      */
} survey_subject;

/* Applies the gates and the baseline, and completes the public part. */
occplan_status occplan_survey_judge(survey *s, survey_subject subject, occplan_error *error);
void occplan_cell_fails(survey *s, cell *c, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* inspect.c */

/* Lists and judges every kernel of some files. `named`, unless NULL, stands for the choice. */
occplan_status occplan_survey_inspect(survey *s, const char *const *paths, gpu_source *source,
                                      gpu_choice choice, const occplan_gpu *named,
                                      occplan_error *error);

#endif
