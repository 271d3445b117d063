/* What a front asks, with the command's flags as its words, and what comes back. */
#ifndef OCCPLAN_ANSWERS_QUESTION_H
#define OCCPLAN_ANSWERS_QUESTION_H

#include "answers/kernels/survey.h"
#include "answers/launch/planned.h"

typedef struct {
    const char *name;
    GHashTable *flags; /* the values of each that was given, in order; "true" for a switch */
    GStrv operands;
    char **program; /* the command line to run; or NULL */
    gpu_source source;
    const char *dashes; /* before a flag's name in messages about the GPU */
    bool for_json;      /* which has every row, and a plan for each cell */
    bool for_report;

    /* What a caller may have at hand, in place of a flag. */
    GPtrArray *gpus;
    const occplan_timings *timings;
    kernel_origin origin;

    void (*warn)(const char *message); /* NULL: they gather in `warnings` */
    void (*progress)(const char *what, uint64_t done, uint64_t total);
    GPtrArray *warnings;
    occplan_error error[1];

    survey *survey;               /* once it reads kernels or has gates */
    const survey_input *from;     /* the file of --from */
    const occplan_kernel *kernel; /* and the one in it that is meant */
    bool as_stated;               /* a message says that it fails, and no flag changes it */
    GPtrArray *plans;             /* every `planned` that was made */
    GArray *kept;
} question;

/* It lives as long as its question. */
typedef struct {
    const void *result;  /* of the type that answers.h names */
    const survey *gates; /* those of one launch; or NULL */
    bool no;
    bool spoilt; /* the result is whole, but the question's error says what is wrong with it */
    bool blank;  /* for want of a GPU, the result says nothing */
    int ending;  /* of a program that was run, as waitpid gives it */
} answer;

typedef occplan_status asker(question *q, answer *a);

question *question_new(const char *dashes);
void question_free(question *q);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(question, question_free)

occplan_status question_ask(question *q, asker *ask, answer *a);

/* Adds what only pictures show to its plans. That takes longer than all the rest of a plan. */
void question_add_figures(question *q);

/* Frees `thing`, which may be NULL, with the question. The latest goes first. */
void *question_keep(question *q, void *thing, GDestroyNotify release);
#define KEEP(q, thing, release) question_keep(q, thing, (GDestroyNotify)(release))
#define KEEP_NEW(q, type, count) ((type *)KEEP(q, g_new0(type, count), g_free))
#define KEEP_COPY(q, value) KEEP(q, g_memdup2(&(value), sizeof(value)), g_free)

void warn(const question *q, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* `name` must outlive the question. */
void add_flag(question *q, const char *name, const char *value);

/* A flag's last value; NULL when it was not given. */
const char *flag(const question *q, const char *name);

/* Leaves `*value` alone when the flag was not given. */
occplan_status flag_count(question *q, const char *name, uint64_t least, uint64_t most,
                          uint64_t *value);

/* The flags that name a file to write. */
static const char *const FILE_WRITERS[] = {"save", "save-trace", "save-timings", "output"};

#define NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Refuses the first of `names` that was given. */
occplan_status refuse_flags(question *q, const char *const *names, const char *why);

/* Warns of each of `names` that was given. */
void ignore_flags(const question *q, const char *const *names, const char *why);

/* Sets the fields that have a flag, of the launch and of the gates. */
occplan_status apply_flags(question *q, kernel_settings *settings);

/* which_gpu.c. What these give belongs to the question. */

gpu_choice gpu_flags(const question *q);

static inline const occplan_gpu *gpu_at_hand(const question *q)
{
    return q->gpus->len ? q->gpus->pdata[0] : NULL;
}

/* What the question names, else `fallback`, else device 0. There must be one. */
occplan_status need_gpu(question *q, const occplan_gpu *fallback, bool probe_groups,
                        const occplan_gpu **gpu);

/* The same, but without one it is the common GPUs. */
occplan_status choose_gpus(question *q, const occplan_gpu *fallback, bool probe_groups,
                           const GPtrArray **gpus);

#endif
