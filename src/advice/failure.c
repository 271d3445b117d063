/* Why CUDA refused a call. Its own error says little. */
#include "advice/failure.h"

#include "advice/plan.h"
#include "autoptr.h"

#include <inttypes.h>
#include <string.h>

enum {
    ATTRIBUTE_MAX_SMEM = 8,
    ATTRIBUTE_CARVEOUT = 9,
    ERROR_TOO_LARGE_TO_COOPERATE = 720
};

typedef enum {
    MEANS_LIMIT,
    MEANS_NO_CODE,
    MEANS_FAULT, /* CUDA repeats it for every later call */
    MEANS_OTHER
} error_meaning;

/* The runtime and the driver number these alike. */
static const struct cuda_error {
    int64_t number;
    error_meaning meaning;
    const char *text;
} errors[] = {
    {1, MEANS_LIMIT, "invalid argument"},
    {9, MEANS_LIMIT, "invalid configuration argument"},
    {701, MEANS_LIMIT, "too many resources requested for launch"},
    {ERROR_TOO_LARGE_TO_COOPERATE, MEANS_LIMIT, "too many blocks in cooperative launch"},
    {801, MEANS_LIMIT, "operation not supported"},
    {912, MEANS_LIMIT, "cluster misconfiguration"},
    {209, MEANS_NO_CODE, "no kernel image is available for execution on the device"},
    {222, MEANS_NO_CODE, "the PTX was compiled with an unsupported toolchain"},
    {226, MEANS_FAULT, "an invalid access to a peer GPU's memory, or a hardware error"},
    {700, MEANS_FAULT, "an illegal memory access was encountered"},
    {702, MEANS_FAULT, "the launch timed out and was terminated"},
    {710, MEANS_FAULT, "device-side assert triggered"},
    {714, MEANS_FAULT, "hardware stack error"},
    {715, MEANS_FAULT, "an illegal instruction was encountered"},
    {716, MEANS_FAULT, "misaligned address"},
    {717, MEANS_FAULT, "operation not supported on this address space"},
    {718, MEANS_FAULT, "invalid program counter"},
    {719, MEANS_FAULT, "unspecified launch failure"},
    {721, MEANS_FAULT, "a kernel ended without freeing its tensor memory"},
    {810, MEANS_FAULT, "the MPS server ended this client"},
    {911, MEANS_FAULT, "a device outside the GPU signalled an error"},
    {2, MEANS_OTHER, "out of memory"},
    {98, MEANS_OTHER, "invalid device function"},
    {201, MEANS_OTHER, "invalid device context"},
    {400, MEANS_OTHER, "invalid resource handle"},
    {900, MEANS_OTHER, "operation not permitted when stream is capturing"},
    {901, MEANS_OTHER, "operation failed due to a previous error during capture"},
    {0, MEANS_OTHER, NULL},
};

typedef struct {
    const occplan_launch *launch;
    const occplan_failure *facts;
    const occplan_gpu *gpu;
    occplan_findings *findings;
} refusal;

#define BLAME(code, ...) occplan_findings_add(r->findings, code, OCCPLAN_CERTAIN, __VA_ARGS__)
#define TEXT(...) occplan_findings_text(r->findings, __VA_ARGS__)

static bool has_cause(const refusal *r)
{
    return occplan_findings_at(r->findings, 0) != NULL;
}

static void blame_plan(const refusal *r, const occplan_launch *launch)
{
    g_autoptr(occplan_plan) plan = NULL;
    if (occplan_plan_launch(r->gpu, launch, &plan, NULL) == OCCPLAN_OK &&
        !plan->residency->launchable)
        occplan_findings_extend(r->findings, plan->findings);
}

static void blame_attribute(const refusal *r)
{
    int64_t value = r->facts->value;
    if (r->facts->attribute == ATTRIBUTE_CARVEOUT && (value < -1 || value > 100))
        BLAME(CODE_CARVEOUT, "The carve-out hint is a percentage, and cannot be %" PRId64 ".",
              value)
            ->fix = "Give 0 to 100, or -1 for none.";
    if (r->facts->attribute != ATTRIBUTE_MAX_SMEM || !r->launch->regs)
        return;
    int64_t most = occplan_gpu_describe(r->gpu)->arch->smem_per_block_optin;
    int64_t fixed = (int64_t)MIN(r->launch->static_smem, OCCPLAN_HUGE);
    if (value < 0 || value + fixed > most)
        BLAME(CODE_SHARED_MEMORY,
              "The opt-in asks for %" PRId64
              " B of dynamic shared memory; a block may have %" PRId64 " B%s.",
              value, most,
              fixed
                  ? TEXT(", of which the kernel's static shared memory takes %" PRId64 " B", fixed)
                  : "")
            ->fix = TEXT("Ask for at most %" PRId64 " B.", most - fixed);
}

static bool has_zero(occplan_dim3 dim)
{
    return !dim.x || !dim.y || !dim.z;
}

static void blame_shape(const refusal *r)
{
    occplan_dim3 grid = r->facts->grid;
    occplan_dim3 block = r->facts->threads;
    occplan_dim3 asked = r->launch->cluster;
    occplan_dim3 built = r->facts->built_cluster;
    if (has_zero(grid))
        BLAME(CODE_GRID_SIZE, "The grid is %ux%ux%u, which has no blocks.", grid.x, grid.y, grid.z)
            ->fix = "Skip the launch when there is no work, and round divisions up.";
    if (has_zero(block))
        BLAME(CODE_BLOCK_SIZE, "The block is %ux%ux%u, which has no threads.", block.x, block.y,
              block.z)
            ->fix = "Make each dimension at least 1.";
    if (built.x && memcmp(&asked, &built, sizeof built) != 0)
        BLAME(CODE_CLUSTER_SIZE, "The kernel was compiled for clusters of %ux%ux%u, not %ux%ux%u.",
              built.x, built.y, built.z, asked.x, asked.y, asked.z)
            ->fix = "Launch it with that cluster, or drop __cluster_dims__.";
}

/* A plan assumes both opt-ins. The kernel's attributes say what was really set. */
static void blame_opt_ins(const refusal *r, occplan_launch launch)
{
    int64_t allowed = r->facts->max_smem;
    if (allowed >= 0 && launch.smem > (uint64_t)allowed)
        BLAME(CODE_OPT_IN,
              "The launch asks for %" PRIu64
              " B of dynamic shared memory, and the kernel is allowed %" PRId64 " B%s.",
              launch.smem, allowed,
              launch.static_smem ? TEXT(" in addition to its %" PRIu64 " B of static shared memory",
                                        launch.static_smem)
                                 : "")
            ->fix =
            TEXT("Call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, "
                 "%" PRIu64 ") before the launch.",
                 launch.smem);
    launch.smem = launch.static_smem = 0;
    launch.no_opt_in = 1;
    if (r->facts->large_clusters == 0)
        blame_plan(r, &launch);
}

static void blame_launch(const refusal *r)
{
    occplan_launch launch = *r->launch;
    occplan_residency residency = OCCPLAN_RESIDENCY_INIT;
    launch.grid = r->facts->grid;
    launch.threads = r->facts->threads;
    launch.cooperative |= r->facts->error == ERROR_TOO_LARGE_TO_COOPERATE;
    launch.no_opt_in &= r->facts->max_smem < 0;
    blame_shape(r);
    if (has_cause(r) || occplan_compute_residency(r->gpu, &launch, &residency, NULL) != OCCPLAN_OK)
        return;
    /* The driver has one figure for what registers and launch bounds allow. */
    if (r->facts->max_threads > 0 && r->facts->max_threads < residency.max_threads_per_block)
        launch.launch_bounds = (uint32_t)r->facts->max_threads;
    blame_plan(r, &launch);
    if (!has_cause(r))
        blame_opt_ins(r, launch);
}

static void blame_missing_code(const refusal *r)
{
    const occplan_arch *arch = occplan_gpu_describe(r->gpu)->arch;
    BLAME(
        CODE_NO_IMAGE,
        "The program has no code of this kernel that the driver can load on compute capability %s.",
        arch->name)
        ->fix = TEXT("Build it with -gencode arch=compute_%u%u,code=sm_%u%u.", arch->major,
                     arch->minor, arch->major, arch->minor);
}

static void give_up(const refusal *r, error_meaning meaning)
{
    const char *message =
        meaning == MEANS_OTHER ? "The cause is not the launch's size."
        : !r->gpu ? "The cause is unknown, because occplan does not know this GPU's limits."
        : !r->launch->regs
            ? "The cause is unknown: the GPU's limits allow the launch, and CUDA did not give the "
              "kernel's own."
            : "The cause is unknown: the limits of the GPU and of the kernel allow it.";
    occplan_findings_add(r->findings, CODE_UNEXPLAINED, OCCPLAN_CERTAIN, "%s", message)
        ->experiment = "Run it with CUDA_LOG_FILE=stderr; recent drivers then print their reason.";
}

occplan_findings *occplan_failure_causes(const occplan_gpu *gpu, const occplan_launch *launch,
                                         const occplan_failure *failure)
{
    const refusal *r = &(refusal){launch, failure, gpu, occplan_findings_new()};
    const struct cuda_error *error = errors;
    while (error->text && error->number != r->facts->error)
        error++;
    if (error->meaning == MEANS_FAULT)
        BLAME(CODE_EARLIER_FAULT, "An earlier kernel failed, and CUDA now refuses everything.")
            ->experiment = "Run the program under compute-sanitizer, or with "
                           "CUDA_LAUNCH_BLOCKING=1, to find that kernel.";
    else if (error->meaning == MEANS_NO_CODE && gpu)
        blame_missing_code(r);
    else if (error->meaning == MEANS_LIMIT && gpu)
        (r->facts->attribute >= 0 ? blame_attribute : blame_launch)(r);
    if (!has_cause(r))
        give_up(r, error->meaning);
    for (size_t i = 0; i < r->findings->items->len; i++)
        ((occplan_finding *)occplan_findings_at(r->findings, i))->cuda_error =
            TEXT("%s returned %" PRId64 "%s%s", failure->call ? failure->call : "The launch",
                 r->facts->error, error->text ? ": " : "", error->text ? error->text : "");
    return r->findings;
}

occplan_status occplan_diagnose_failure(const occplan_gpu *gpu, const occplan_launch *launch,
                                        const occplan_failure *failure,
                                        occplan_diagnosis **diagnosis, occplan_error *error)
{
    occplan_launch checked;
    occplan_failure facts = OCCPLAN_FAILURE_INIT;
    if (!diagnosis)
        return BAD_INPUT(error, "the output is NULL");
    TRY(occplan_read_launch(launch, &checked, error));
    TRY(occplan_read_sized(&facts, sizeof facts, SIZE_THROUGH(occplan_failure, large_clusters),
                           failure, "occplan_failure", error));
    if (facts.error <= 0)
        return BAD_INPUT(error, "error: %" PRId64 " is not an error of CUDA's", facts.error);
    *diagnosis = g_new(occplan_diagnosis, 1);
    (*diagnosis)->findings = occplan_failure_causes(gpu, &checked, &facts);
    return OCCPLAN_OK;
}

void occplan_diagnosis_free(occplan_diagnosis *diagnosis)
{
    if (diagnosis)
        occplan_findings_free((occplan_findings *)diagnosis->findings);
    g_free(diagnosis);
}
