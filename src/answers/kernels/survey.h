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

/* What has been shown of a cell. Each bit is set only where its evidence is at hand. */
typedef enum {
    SHOWN_IMAGE = 1,  /* the GPU loads this build */
    SHOWN_DRIVER = 2, /* no driver that is known of is too old for it */
    SHOWN_BODY = 4,   /* it is no stub, or an accepted one */
    SHOWN_LAUNCH = 8, /* the launch is within the limits of the GPU and of the kernel */
    SHOWN_GATES = 16,
    SHOWN_ALL = 31
} proof;

typedef struct {
    occplan_cell public;
    const kernel_settings *settings;
    const outcome *outcome; /* also where the figures are not enough for the public ones; or NULL */
    uint32_t copies;        /* alike builds that it stands for */
    uint32_t shown;         /* the bits of `proof` */
    const char *real_on;    /* of a stub, the targets that have its body; may be empty */
} cell;

typedef struct recording recording;

/* One file, package or folder. */
typedef struct {
    const char *path;
    occplan_kernels *kernels;
    bool is_recording;  /* its findings are then those of the survey's recording */
    bool faulty;        /* it tells of a failure, whatever its kernels do */
    GArray *families;   /* once they are asked for */
    GHashTable *images; /* the targets of each module's machine code, if it is judged */
} survey_input;

typedef struct {
    occplan_survey public;
    GArray *cells;  /* what the gates judge */
    GArray *listed; /* a cell for each build that `inspect` shows */
    GPtrArray *inputs;
    recording *recording; /* NULL unless `inspect` was given one */
    GBytes *in_memory; /* the content of the one input, whose path is then only a name; or NULL */
    occplan_kernels *earlier; /* the baseline's */
    GPtrArray *gpus;          /* the columns of a check; otherwise just those that cells point to */
    GPtrArray *failures;
    occplan_findings *faults; /* the failures that inputs tell of */
    size_t state_failures;    /* the first so many are of those, and of cells that have a reason */
    GArray *files;            /* of occplan_checked_file, file by file */
    size_t partly_judged;     /* kernels */
    GArray *differences;
    occplan_findings *findings;
    GPtrArray *warnings;
    uint32_t overridden; /* the launch's keys that have had their warning, as bits */

    kernel_settings settings; /* for every kernel, unless a project file says more */
    const char *pattern;      /* that chooses kernels; may be NULL */
    const char *baseline;     /* its path; may be NULL */
    uint32_t driver;          /* that was given for all GPUs; or 0 */
    bool (*wants_file)(void *chooser, const char *path);   /* of a package; NULL: all */
    bool (*keeps_code)(void *chooser, const char *symbol); /* NULL: of none */
    void *chooser;
    bool wants_ptx; /* to tell whether a GPU can load a kernel, also without a gate */
    bool gated;     /* whether any gate is given */

    GHashTable *outcomes, *names, *reasons;
    GHashTable *likenesses; /* of names, for compare/matching.c */
    GHashTable *stubs;      /* the family of each build that is one */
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
    return !c->passed;
}

/* Whether it rests on something that the real launch or machine may well contradict. */
static inline bool is_partly_judged(const occplan_cell *c)
{
    return c->most_smem >= 0 || c->assumed & (OCCPLAN_ASSUMED_LINKED | OCCPLAN_ASSUMED_TOOLKIT |
                                              OCCPLAN_ASSUMED_CLUSTER | OCCPLAN_ASSUMED_REGS);
}

/* Higher is worse. */
int occplan_state_severity(occplan_state state);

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

/* The residencies are enough for gates; this adds the tries, the gains and the findings. */
void occplan_survey_plan_outcomes(survey *s, bool without_block_size_too);

#define SURVEY_WARN(s, ...)                                                                        \
    g_ptr_array_add((s)->warnings, (void *)occplan_survey_text(s, __VA_ARGS__))

/* inputs.c */

/* An empty one. `gpu`, which may be NULL, is the one to assume where the file names no target. */
survey_input *occplan_survey_add_input(survey *s, const char *path, const occplan_gpu *gpu);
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

/* families.c */

/* All builds of one symbol in one file, PTX too, module by module. */
typedef struct {
    const survey_input *input;
    const occplan_kernel **builds;
    size_t count;
} family;

/* Those of an input in the order of their first build. They live as long as the survey. */
GArray *occplan_survey_families(survey *s, const survey_input *input);
void occplan_learn_from_ptx(survey *s, const survey_input *input);

/* stubs.c */

void occplan_find_stubs(survey *s, survey_input *input);

/* These two give NULL unless the cell's build is a stub, and otherwise set its `real_on`. */
const occplan_finding *occplan_stub_reason(survey *s, cell *c);

/* For a kernel that is missing from the image which the GPU takes of its module. */
const occplan_finding *occplan_absence_reason(survey *s, cell *c, const family *module,
                                              int fitness);

/* driver.c */

/* Sets the driver that the cell needs, and takes its state if the one at hand will not do. */
void occplan_judge_driver(survey *s, cell *c);

/* demands.c */

/* Takes the state of a planned cell whose launch goes against what its kernel was compiled for. */
void occplan_judge_demands(survey *s, cell *c);

/* The same for PTX, whose registers may turn out too many for a large block. */
void occplan_judge_future_regs(survey *s, cell *c, const family *module);

/* cells.c */

/* For a cell without figures. */
void occplan_take_state(cell *c, occplan_state state, const occplan_finding *reason);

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

/* Fails the survey for what an input or a recording says went wrong. False if there is nothing. */
bool occplan_take_faults(survey *s, const char *path, const occplan_kernels *kernels);

/* Applies the gates and the baseline, and completes the public part. */
occplan_status occplan_survey_judge(survey *s, survey_subject subject, occplan_error *error);
void occplan_cell_fails(survey *s, cell *c, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* inspect.c */

/* Lists and judges every kernel of some files. `named`, unless NULL, stands for the choice. */
occplan_status occplan_survey_inspect(survey *s, const char *const *paths, gpu_source *source,
                                      gpu_choice choice, const occplan_gpu *named,
                                      occplan_error *error);

#endif
