/* Why a launch cannot run: the error that its author sees, and the fix. */
#include "advice/plan.h"

#include <inttypes.h>

static const char invalid_value[] = "cudaErrorInvalidValue (1): invalid argument";
static const char invalid_configuration[] =
    "cudaErrorInvalidConfiguration (9): invalid configuration argument; with CUDA 13, "
    "cudaErrorInvalidValue (1): invalid argument";
static const char invalid_cluster[] =
    "cudaErrorInvalidClusterSize (912): a kernel launch error has occurred due to cluster "
    "misconfiguration";

typedef struct {
    const occplan_gpu_info *gpu;
    const occplan_arch *arch;
    const occplan_launch *launch;
    const occplan_residency *residency;
    occplan_findings *findings;
} refusal;

#define TEXT(...) occplan_findings_text(r->findings, __VA_ARGS__)

static void refuse(const refusal *r, finding_code code, const char *message, const char *cuda_error,
                   const char *fix)
{
    occplan_finding *finding =
        occplan_findings_add(r->findings, code, OCCPLAN_CERTAIN, "%s", message);
    finding->cuda_error = cuda_error;
    finding->fix = fix;
}

static void refuse_threads(const refusal *r)
{
    uint64_t threads = dim_count(r->launch->threads);
    if (threads > r->arch->max_threads_per_block)
        refuse(r, CODE_BLOCK_SIZE,
               TEXT("A block may have %u threads; this one has %" PRIu64 ".",
                    r->arch->max_threads_per_block, threads),
               invalid_configuration, "Use smaller blocks and a larger grid.");
    else if (r->launch->threads.z > MOST_BLOCK_Z)
        refuse(r, CODE_BLOCK_SIZE,
               TEXT("A block's z dimension may be at most %d; this one is %u.", MOST_BLOCK_Z,
                    r->launch->threads.z),
               invalid_configuration, "Put the long dimension in x or y.");
    else
        refuse(r, CODE_BLOCK_SIZE,
               TEXT("The kernel's launch bounds allow %u threads per block, not %" PRIu64 ".",
                    r->launch->launch_bounds, threads),
               invalid_value, "Use smaller blocks, or raise __launch_bounds__.");
}

static void refuse_registers(const refusal *r)
{
    const occplan_launch *launch = r->launch;
    if (launch->regs > r->arch->max_regs_per_thread) {
        refuse(r, CODE_REGISTERS,
               TEXT("A thread may have %u registers, not %u.", r->arch->max_regs_per_thread,
                    launch->regs),
               "none: the compiler stops at the limit and spills the rest",
               "Give the count that ptxas -v prints.");
        return;
    }
    if (dim_count(launch->threads) > r->arch->max_threads_per_block)
        return;
    uint64_t warps = round_up(r->residency->warps_per_block, r->arch->reg_check_partitions);
    int64_t most =
        occplan_largest_keeping(r->gpu, launch, KNOB_REGS, MOST_REGS, OCCPLAN_REGISTERS, 1);
    refuse(r, CODE_REGISTERS,
           TEXT("The block needs %" PRIu64 " registers (%" PRIu64 " warps%s x %" PRIu64
                "); the limit is %u.",
                warps * r->residency->regs_per_warp, warps,
                warps == r->residency->warps_per_block ? "" : ", after rounding up,",
                r->residency->regs_per_warp, r->arch->regs_per_block),
           "cudaErrorLaunchOutOfResources (701): too many resources requested for launch",
           launch->spill_bytes
               ? TEXT("Use at most %u threads per block. Fewer registers would make it spill more.",
                      r->residency->max_threads_per_block)
               : TEXT("Use at most %u threads per block, or at most %" PRId64
                      " registers: __launch_bounds__(%" PRIu64
                      ") makes the compiler keep to that count, but the kernel may then spill.",
                      r->residency->max_threads_per_block, most, dim_count(launch->threads)));
}

static void refuse_static_shared_memory(const refusal *r, uint32_t most)
{
    const occplan_arch *arch = r->arch;
    const char *fix = "Make it dynamic (extern __shared__) and opt in with cudaFuncSetAttribute.";
    if (own_smem(r->launch) > arch->smem_per_block_optin)
        fix = TEXT("Cut it to %u B.", most);
    else if (arch->features & OCCPLAN_FEATURE_LARGE_STATIC_SMEM)
        fix =
            TEXT("%s Or build for sm_%u%ua with CUDA 13 or later.", fix, arch->major, arch->minor);
    refuse(r, CODE_STATIC_SHARED_MEMORY,
           TEXT("Static shared memory is limited to %u B, and no opt-in raises that; the kernel "
                "has %" PRIu64 " B, so it does not compile.",
                most, r->launch->static_smem),
           TEXT("ptxas error: uses too much shared data (0x%" PRIx64 " bytes, 0x%x max)",
                r->launch->static_smem, most),
           fix);
}

static void refuse_shared_memory(const refusal *r)
{
    const occplan_arch *arch = r->arch;
    uint64_t own = own_smem(r->launch);
    uint32_t most_static = static_smem_ceiling(arch, r->launch);
    if (r->launch->static_smem > most_static)
        refuse_static_shared_memory(r, most_static);
    if (own > arch->smem_per_block_optin)
        refuse(
            r, CODE_SHARED_MEMORY,
            TEXT("The block asks for %" PRIu64 " B of shared memory; the most is %u B%s.", own,
                 arch->smem_per_block_optin,
                 own <= arch->smem_per_sm && own <= arch->smem_per_block_optin + arch->smem_reserved
                     ? TEXT(", as the driver reserves %u B of the SM's %u B", arch->smem_reserved,
                            arch->smem_per_sm)
                     : ""),
            invalid_value,
            TEXT("Cut shared memory by %" PRIu64 " B.%s", own - arch->smem_per_block_optin,
                 arch->features & OCCPLAN_FEATURE_OVERSIZED_SMEM
                     ? " Or try this chip's oversized mode (cudaFuncAttributeSharedMemoryMode), "
                       "which allows more and is not modelled here."
                     : ""));
    else if (r->launch->static_smem <= most_static)
        refuse(
            r, CODE_OPT_IN,
            TEXT("Static plus dynamic shared memory is %" PRIu64
                 " B; without the opt-in the most is %u B.",
                 own, arch->smem_per_block),
            invalid_value,
            TEXT("Call cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, "
                 "%" PRIu64 ") before the launch.",
                 dynamic_smem(r->launch)));
}

static void refuse_cluster(const refusal *r)
{
    const occplan_arch *arch = r->arch;
    uint64_t size = dim_count(r->launch->cluster);
    occplan_launch opted_in = *r->launch;
    opted_in.no_opt_in = 0;
    uint32_t most = occplan_cluster_ceiling(arch, &opted_in);
    if (most == 0)
        refuse(r, CODE_CLUSTER_SIZE, TEXT("Compute capability %s has no clusters.", arch->name),
               invalid_cluster, "Launch without the cluster attribute.");
    else if (size > most)
        refuse(r, CODE_CLUSTER_SIZE,
               TEXT("A cluster may have %u blocks, not %" PRIu64 ".", most, size), invalid_cluster,
               TEXT("Use at most %u blocks in a cluster%s.", most,
                    most > arch->max_cluster_portable
                        ? TEXT("; the portable maximum is %u", arch->max_cluster_portable)
                        : ""));
    else if (size > occplan_cluster_ceiling(arch, r->launch))
        refuse(r, CODE_OPT_IN,
               TEXT("Clusters of more than %u blocks need an opt-in.", arch->max_cluster_portable),
               invalid_cluster,
               "Set cudaFuncAttributeNonPortableClusterSizeAllowed on the kernel.");
    else
        refuse(r, CODE_CLUSTER_SIZE,
               TEXT("No group of SMs has room for a cluster of %" PRIu64 " such blocks.", size),
               invalid_cluster, "Use a smaller cluster.");
}

static void refuse_tensor_memory(const refusal *r)
{
    if (r->arch->tmem_columns == 0)
        refuse(r, CODE_TENSOR_MEMORY,
               TEXT("Compute capability %s has no tensor memory.", r->arch->name),
               "ptxas error: instruction 'tcgen05.alloc' not supported on this target",
               "Keep the accumulators in registers on this chip.");
    else
        refuse(r, CODE_TENSOR_MEMORY,
               TEXT("The block needs %u columns of tensor memory; an SM has %u.",
                    r->launch->tmem_columns, r->arch->tmem_columns),
               "none from CUDA: the allocation can never be met (Triton says \"out of resource: "
               "tensor memory\")",
               "Use a smaller accumulator tile, or fewer accumulator stages.");
}

static void refuse_grid(const refusal *r)
{
    occplan_dim3 grid = r->launch->grid;
    occplan_dim3 cluster = r->launch->cluster;
    uint64_t most = occplan_cooperative_capacity(r->gpu, r->launch, r->residency);
    switch (occplan_check_grid(r->gpu, r->launch, r->residency)) {
    case GRID_TOO_LARGE:
        refuse(r, CODE_GRID_SIZE,
               TEXT("The grid is %ux%ux%u; x may be at most %d, and y and z at most %d.", grid.x,
                    grid.y, grid.z, INT32_MAX, MOST_GRID_YZ),
               invalid_configuration, "Put the long dimension in x, or loop inside the kernel.");
        break;
    case GRID_SPLITS_A_CLUSTER:
        refuse(r, CODE_GRID_SIZE,
               TEXT("The grid, %ux%ux%u, is not made of whole %ux%ux%u clusters.", grid.x, grid.y,
                    grid.z, cluster.x, cluster.y, cluster.z),
               invalid_cluster,
               TEXT("Round the grid up to %" PRIu64 "x%" PRIu64 "x%" PRIu64 ".",
                    round_up(grid.x, cluster.x), round_up(grid.y, cluster.y),
                    round_up(grid.z, cluster.z)));
        break;
    case GRID_NO_COOPERATIVE:
        refuse(r, CODE_COOPERATIVE,
               TEXT("Compute capability %s has no cooperative launch.", r->arch->name),
               "cudaErrorNotSupported (801): operation not supported",
               "Split the kernel at each grid-wide barrier.");
        break;
    case GRID_TOO_LARGE_TO_COOPERATE:
        refuse(r, CODE_COOPERATIVE,
               TEXT("A cooperative grid must be resident all at once: %" PRIu64
                    " blocks at most, not %" PRIu64 ".",
                    most, dim_count(grid)),
               "cudaErrorCooperativeLaunchTooLarge (720): too many blocks in cooperative launch",
               TEXT("Launch %" PRIu64 " blocks and loop over the work.", most));
        break;
    case GRID_FINE:
        break;
    }
}

void occplan_note_refusals(const occplan_gpu_info *gpu, const occplan_plan *plan,
                           occplan_findings *findings)
{
    const refusal *r = &(refusal){gpu, gpu->arch, plan->launch, plan->residency, findings};
    const uint32_t *limits = plan->residency->limits;
    if (limits[OCCPLAN_WARPS] == 0)
        refuse_threads(r);
    if (limits[OCCPLAN_REGISTERS] == 0)
        refuse_registers(r);
    if (limits[OCCPLAN_SHARED_MEMORY] == 0)
        refuse_shared_memory(r);
    if (limits[OCCPLAN_BARRIERS] == 0)
        refuse(r, CODE_BARRIERS,
               TEXT("A block may have %u barriers, not %u.",
                    r->arch->barriers_per_sm ? MIN(MOST_BARRIERS, r->arch->barriers_per_sm)
                                             : MOST_BARRIERS,
                    plan->launch->barriers),
               "ptxas error: the barrier id is out of range", "Reuse barrier ids.");
    if (limits[OCCPLAN_CLUSTER] == 0)
        refuse_cluster(r);
    if (limits[OCCPLAN_TENSOR_MEMORY] == 0)
        refuse_tensor_memory(r);
    refuse_grid(r);
}
