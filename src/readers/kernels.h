/* The list that every reader adds to. */
#ifndef OCCPLAN_READERS_KERNELS_H
#define OCCPLAN_READERS_KERNELS_H

#include "advice/findings.h"
#include "autoptr.h"
#include "support/error.h"

#include <inttypes.h>
#include <string.h>

enum {
    READER_MOST_KERNELS = 2000000,
    READER_LONGEST_NAME = 1 << 16,
    DRIVER_RESERVE = 1024
};

#define UNNAMED_KERNEL "(unnamed)"

/* The compiler marks dynamic shared memory for a whole source file, not for each kernel. */
typedef enum {
    DYNAMIC_SMEM_UNSEEN,
    DYNAMIC_SMEM_IN_FILE,
    DYNAMIC_SMEM_CERTAIN
} dynamic_smem_use;

/* What only a recording says. */
typedef struct {
    int64_t untimed;         /* of the launches */
    int64_t active_clusters; /* that the driver says fit at once; -1: unknown */
    int64_t smem_slack;      /* how far rounding may have moved its shared memory */
    bool smem_is_total;      /* `smem` includes the static part */
    const occplan_failure *refusal;
} recorded_facts;

/* A failure that an error message states and that its figures alone would not show. */
typedef struct {
    bool stated;
    finding_code code;
    int64_t smem_limit; /* a GPU that allows more may not fail; 0 when all do */
} stated_failure;

/* What a profiler worked out, for a launch whose own figures are missing. */
typedef struct {
    uint32_t blocks_per_sm; /* 0: nothing */
    uint32_t limiters;
    double occupancy; /* 0: unknown */
} stated_residency;

/* What a kernel's code does. */
typedef enum {
    BODY_UNSEEN, /* the input has no code, or not all that it calls */
    BODY_WORKS,
    BODY_EMPTY, /* it writes no global memory and checks none; it may print */
    BODY_TRAPS  /* it always traps or fails an assertion, or only says that the target is wrong */
} kernel_body;

/* What the image that holds a kernel asks of the driver. A version of 0 is unknown. */
typedef struct {
    uint16_t toolkit;     /* that made it: 128 for CUDA 12.8 */
    uint16_t ptx_version; /* of PTX: 87 for 8.7 */
    bool zstd, concatenated;
} image_facts;

/* A file with device code, inside a package or a folder. */
typedef struct {
    const char *path;
    bool unread; /* some of that code is of a kind that cannot be read */
} package_file;

/* A kernel's place in its module of PTX. */
typedef struct {
    const char *module;
    size_t head, body;   /* where its declaration starts, and just after its opening brace */
    const char *options; /* for ptxas, as its fatbin recorded them; or NULL */
} ptx_source;

typedef struct machine_code machine_code;

/* Every kernel of a list is one of these. */
typedef struct {
    occplan_kernel public;
    uint32_t module;  /* its fatbin, of which the driver loads one image */
    const char *file; /* inside its package or folder; else NULL */
    image_facts image;
    kernel_body body;
    dynamic_smem_use dynamic_smem;
    uint32_t most_cluster; /* the blocks that it allows in a cluster; 0: it does not say */
    bool needs_cluster;    /* a launch must give a cluster, unless the kernel fixes one */
    bool grid_in_clusters; /* by __block_size__: a launch counts clusters, and gives no block */
    bool unbounded_stack;  /* by recursion or a call through a pointer; `stack_bytes` is a least */
    bool unknown_tmem;     /* it takes tensor memory, but the code does not show how much */
    bool unlinked;
    bool lacks_figures; /* so many that a plan would be a guess; its note says why */
    stated_failure failure;
    stated_residency stated;
    int64_t code_bytes;
    union { /* if `keeps_code` chose it: its PTX where that is wanted, and else its machine code */
        const ptx_source *source;
        const machine_code *code;
    };
    const recorded_facts *recorded; /* NULL unless it is from a recording */
} kernel_build;

static inline kernel_build *build_of(const occplan_kernel *kernel)
{
    return (kernel_build *)kernel;
}

/* Of a kernel's grid or block; -1 if it was not recorded. */
static inline int64_t recorded_size(occplan_dim3 dims)
{
    return dims.x ? (int64_t)MIN(occplan_dim3_count(dims), INT64_MAX) : -1;
}

/* Static and dynamic together; -1 if it was not recorded. */
static inline int64_t recorded_smem(const occplan_kernel *kernel)
{
    return kernel->smem < 0 ? -1 : kernel->smem + MAX(kernel->static_smem, 0);
}

static inline bool is_hollow(const occplan_kernel *kernel)
{
    return build_of(kernel)->body == BODY_EMPTY || build_of(kernel)->body == BODY_TRAPS;
}

/* Its note says why. */
static inline void occplan_kernel_fails(occplan_kernel *kernel, finding_code code)
{
    build_of(kernel)->failure = (stated_failure){true, code, 0};
}

/* Whether a message says that it fails, and it would on this architecture, which may be NULL. */
static inline bool occplan_fails_on(const occplan_kernel *kernel, const occplan_arch *arch)
{
    const stated_failure *failure = &build_of(kernel)->failure;
    return failure->stated &&
           !(arch && failure->smem_limit && arch->smem_per_block_optin > failure->smem_limit);
}

typedef struct timeline timeline;
typedef struct time_account time_account;

struct occplan_kernels {
    GPtrArray *items;
    GPtrArray *ptx;        /* the kernels of its PTX; NULL unless they are wanted */
    GPtrArray *refused;    /* NULL unless it is a recorded run */
    timeline *timeline;    /* while one is read */
    time_account *account; /* NULL unless it says where the elapsed time went */
    GPtrArray *arena;
    const char *path; /* of the regular file that is being read; NULL for memory and pipes */
    uint32_t module;  /* that is being read, as are the next two */
    const char *file;
    image_facts image;
    GArray *files; /* of package_file; NULL unless it is a package, or a folder of binaries */
    bool (*wants_file)(void *chooser, const char *path);   /* NULL: all are read */
    bool (*keeps_code)(void *chooser, const char *symbol); /* NULL: of none */
    void *chooser;
    const char *options; /* of the fatbin's entry that is being read */
    size_t unread;       /* fatbins with code of an unknown kind, or with none that loads */
    GStringChunk *texts;
    occplan_findings *findings;
    const char *assumed_arch; /* such as "9.0"; may be NULL */
    size_t uncompiled;        /* PTX and other code that the driver would compile */
    uint32_t unknown_kind;    /* of the last fatbin entry that is of no known kind; else 0 */
    bool only_messages;       /* errors without figures, which are its findings */
    bool loses_times;         /* a run, of which work is missing throughout */
    GArray *listed_targets;   /* of a text that has one whole list of them; or NULL */
    size_t cubins;
    uint64_t unpacked_bytes;
    uint64_t name_bytes;
};

occplan_kernels *occplan_kernels_new(const char *assumed_arch);

/* Unpacking PTX takes time, and it has no figures, so only a gate asks for it. */
void occplan_kernels_want_ptx(occplan_kernels *kernels);

/* A kernel of which nothing else is known yet. `symbol` is copied. */
occplan_kernel *occplan_kernels_add(occplan_kernels *kernels, const char *format,
                                    const char *symbol);
/* The same, among its `ptx` or its `refused`. */
occplan_kernel *occplan_kernels_add_to(GPtrArray *list, occplan_kernels *kernels,
                                       const char *format, const char *symbol);
occplan_status occplan_kernels_check_limits(const occplan_kernels *kernels, occplan_error *error);

/* Valid UTF-8 that lives as long as the list. Equal texts have one address. */
const char *occplan_kernels_keep(occplan_kernels *kernels, const char *text);
const char *occplan_kernels_text(occplan_kernels *kernels, const char *format, ...)
    G_GNUC_PRINTF(2, 3);

static inline bool keeps_code_of(const occplan_kernels *kernels, const occplan_kernel *kernel)
{
    return kernels->keeps_code && kernels->keeps_code(kernels->chooser, kernel->symbol);
}

/* Adds a sentence to the kernel's note. */
void occplan_kernel_note(occplan_kernels *kernels, occplan_kernel *kernel, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

/* `sm` is 90 for sm_90, and `suffix` is "" or "a". */
void occplan_kernel_set_target(occplan_kernels *kernels, occplan_kernel *kernel, uint64_t sm,
                               const char *suffix);

/* From 9.0 on, a linked kernel's shared memory section begins with the driver's reserve. */
static inline int64_t without_reserve(int64_t size, uint64_t sm)
{
    return sm >= 90 && size >= DRIVER_RESERVE ? size - DRIVER_RESERVE : size;
}

/* For a figure that a tool took from that section. Set the target first. */
void occplan_kernel_set_linked_smem(occplan_kernels *kernels, occplan_kernel *kernel, int64_t size);

/* The machine code and then the PTX; NULL past the last. */
static inline occplan_kernel *any_build_at(const occplan_kernels *kernels, size_t index)
{
    if (index < kernels->items->len)
        return kernels->items->pdata[index];
    index -= kernels->items->len;
    return kernels->ptx && index < kernels->ptx->len ? kernels->ptx->pdata[index] : NULL;
}

static inline occplan_kernel *kernel_at(const occplan_kernels *kernels, size_t index)
{
    return kernels->items->pdata[index];
}

/* A build that failed or does not run, which fails any gate. */
static inline bool is_fault(const occplan_finding *finding)
{
    finding_code code = occplan_code_of(finding);
    return code == CODE_BUILD_FAILED || code == CODE_NO_IMAGE || code == CODE_STUB ||
           code == CODE_OLD_DRIVER || code == CODE_WRONG_TARGET;
}

static inline bool occplan_states_failure(const occplan_kernels *kernels)
{
    const occplan_finding *finding = NULL;
    for (size_t i = 0; (finding = occplan_findings_at(kernels->findings, i)); i++)
        if (is_fault(finding))
            return true;
    return false;
}

/* Whether it is nothing but messages, of which one is more than a remark. */
static inline bool occplan_tells_of_error(const occplan_kernels *kernels)
{
    const occplan_finding *finding = NULL;
    for (size_t i = 0;
         kernels->only_messages && (finding = occplan_findings_at(kernels->findings, i)); i++) {
        finding_code code = occplan_code_of(finding);
        if (code != CODE_LISTED_TARGETS && code != CODE_JIT && code != CODE_UNKNOWN_IMAGE &&
            code != CODE_SLOW_CODE)
            return true;
    }
    return false;
}

/* For filtering in place: moves a kernel up to those kept, which are then all that the list keeps.
 */
static inline void keep_kernel(occplan_kernels *kernels, size_t index, size_t *kept)
{
    void *kernel = kernels->items->pdata[index];
    kernels->items->pdata[index] = kernels->items->pdata[*kept];
    kernels->items->pdata[(*kept)++] = kernel;
}

#endif
