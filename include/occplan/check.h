/* Will these kernels run on these GPUs? What `occplan check` does (pkg-config: occplan-readers). */
#ifndef OCCPLAN_CHECK_H
#define OCCPLAN_CHECK_H

#include <occplan/readers.h>

/* The question: files, GPUs, launch sizes and gates. */
typedef struct occplan_check occplan_check;

/* The catalog, which may be NULL, must outlive the check. */
OCCPLAN_API occplan_check *occplan_check_new(const occplan_catalog *catalog);
OCCPLAN_API void occplan_check_free(occplan_check *check);

/* Keys are the command's flags, with '-' or '_': ("gpu", "t4,h100"), ("config", "occplan.ini"),
 * ("threads", "256"), ("max_spill", "0"). The key "input" names a file. "input", "gpu", "arch",
 * "file" and "skip_file" add to a list, and the others replace their value. Only the project file
 * that is set is read. */
OCCPLAN_API occplan_status occplan_check_set(occplan_check *check, const char *key,
                                             const char *value, occplan_error *error);

/* Adds a copy of a GPU, such as a live one or a MIG instance. */
OCCPLAN_API void occplan_check_add_gpu(occplan_check *check, const occplan_gpu *gpu);

typedef enum occplan_state {
    OCCPLAN_STATE_RUNS = 0,
    OCCPLAN_STATE_CANNOT_LAUNCH = 1,
    OCCPLAN_STATE_JIT =
        2, /* the driver would compile it from PTX, so its registers are not known */
    OCCPLAN_STATE_NO_IMAGE = 3,  /* nothing in the file can load on this GPU */
    OCCPLAN_STATE_UNKNOWN = 4,   /* the input does not say enough */
    OCCPLAN_STATE_STUB = 5,      /* the image loads, but this kernel's body was compiled out */
    OCCPLAN_STATE_OLD_DRIVER = 6 /* the driver cannot load this code, or does not know the GPU */
} occplan_state;

/* "runs", "cannot_launch" and so on; NULL past the last. */
OCCPLAN_API const char *occplan_state_name(occplan_state state);

/* What an answer takes for granted, because nothing gave it. */
typedef enum occplan_assumption {
    OCCPLAN_ASSUMED_THREADS = 1,  /* the best block size */
    OCCPLAN_ASSUMED_SMEM = 2,     /* no dynamic shared memory, though its source file uses some */
    OCCPLAN_ASSUMED_TARGET = 4,   /* that a log without a target is for this GPU */
    OCCPLAN_ASSUMED_LINKED = 8,   /* that linking adds nothing */
    OCCPLAN_ASSUMED_TOOLKIT = 16, /* that the driver suits the toolkit, which the input omits */
    OCCPLAN_ASSUMED_CLUSTER = 32, /* that the launch gives the cluster which the kernel demands */
    OCCPLAN_ASSUMED_REGS = 64     /* that PTX compiles to about the registers of its other builds */
} occplan_assumption;

/* One kernel on one GPU. A name with several different builds or launches has a cell for each. */
typedef struct occplan_cell {
    const char *name; /* demangled */
    const char *file;
    const occplan_kernel *kernel; /* the build that the GPU would load, or else another */
    const occplan_gpu *gpu;
    const occplan_finding *reason; /* for any state but runs */
    /* Both are NULL without figures. Give the launch to occplan_plan_launch for gains and notes. */
    const occplan_launch *launch;
    const occplan_residency *residency;
    uint32_t state;    /* occplan_state */
    uint32_t threads;  /* the block size, given or assumed; 0 without figures */
    uint32_t assumed;  /* the bits of occplan_assumption */
    uint32_t failed;   /* 1 when a gate fails here, or cannot be judged */
    uint32_t passed;   /* 1 when all that a check asks of it has been shown */
    uint32_t driver;   /* the CUDA version of the oldest that runs it, as 128; 0: unknown */
    int64_t most_smem; /* if it uses dynamic shared memory of unknown size, what fits; else -1 */
} occplan_cell;

/* One file with device code on one GPU. */
typedef struct occplan_checked_file {
    const char *input; /* as it was given */
    const char *path;  /* inside that, if it is a package or a folder; otherwise the same */
    const occplan_gpu *gpu;
    size_t cell_count, failing_count;
    uint32_t passed;
    uint32_t state;  /* the worst of its cells, if it has any */
    uint32_t driver; /* the newest that they need, as for a cell */
} occplan_checked_file;

/* A kernel that differs from the baseline. One that was added or removed is listed once, whatever
 * the GPUs, and lacks `before` or `after`. */
typedef struct occplan_difference {
    const occplan_cell *before, *after;
} occplan_difference;

/* The answer. All that it points to lives as long as it does. */
typedef struct occplan_survey {
    uint32_t passed; /* 1 when every cell passes, and nothing else fails */
    size_t cell_count;
    size_t compared;                  /* cells that the baseline has too */
    const char *const *gate_failures; /* a sentence for each */
    size_t gate_failure_count;
    const occplan_findings *findings; /* what was assumed, or left out */
} occplan_survey;

/* A check that fails is an answer. Input that cannot be read, or that is cut off, is an error. */
OCCPLAN_API occplan_status occplan_check_run(const occplan_check *check, occplan_survey **answer,
                                             occplan_error *error);
OCCPLAN_API void occplan_survey_free(occplan_survey *answer);

/* Each in turn; NULL past the last. Cells come kernel by kernel, and within each GPU by GPU. */
OCCPLAN_API const occplan_cell *occplan_survey_cell(const occplan_survey *answer, size_t index);
OCCPLAN_API const occplan_checked_file *occplan_survey_file(const occplan_survey *answer,
                                                            size_t index);
OCCPLAN_API const occplan_difference *occplan_survey_difference(const occplan_survey *answer,
                                                                size_t index);

#endif
