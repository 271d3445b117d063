/* What is worth knowing about a launch that runs. */
#include "advice/plan.h"

#include "support/names.h"

#include <inttypes.h>

/* A last wave that wastes less of the run than this is not worth a word. */
static const double NOTABLE_WASTE = 0.10;

occplan_finding *occplan_note_carveout_loss(const occplan_gpu_info *gpu,
                                            const occplan_launch *launch,
                                            const occplan_residency *residency,
                                            occplan_findings *findings)
{
    occplan_launch unhinted = occplan_turn_knob(launch, KNOB_CARVEOUT, OCCPLAN_NO_CARVEOUT);
    uint32_t possible = occplan_residency_of(gpu, &unhinted).blocks_per_sm;
    if (possible <= residency->blocks_per_sm)
        return NULL;
    occplan_finding *finding = occplan_findings_add(
        findings, CODE_CARVEOUT, gpu->arch->measured ? OCCPLAN_MEASURED : OCCPLAN_LIKELY,
        "The carve-out hint of %d%% leaves an SM %u KiB of shared memory, which holds %u block%s; "
        "without the hint, %u would fit.",
        launch->carveout, residency->carveout_bytes / 1024, residency->blocks_per_sm,
        occplan_plural(residency->blocks_per_sm), possible);
    finding->fix =
        "Drop the hint (cudaFuncAttributePreferredSharedMemoryCarveout), unless the kernel "
        "gains more from the larger L1 cache.";
    return finding;
}

static void note_carveout_rule(const occplan_gpu_info *gpu, const occplan_plan *plan,
                               occplan_findings *findings)
{
    const occplan_residency *residency = plan->residency;
    if (residency->blocks_per_sm > residency->api_blocks_per_sm)
        occplan_findings_add(
            findings, CODE_API_DIFFERS, OCCPLAN_MEASURED,
            "NVIDIA's occupancy API says %u per SM, but the hardware holds %u. Under a carve-out "
            "hint, the driver adds room for the shared memory that it reserves for each block.",
            residency->api_blocks_per_sm, residency->blocks_per_sm);
    if (gpu->arch->carveout_rule == OCCPLAN_CARVEOUT_IGNORED)
        occplan_findings_add(findings, CODE_CARVEOUT, OCCPLAN_CERTAIN,
                             "The carve-out hint has no effect on compute capability %s.",
                             gpu->arch->name);
    if (gpu->arch->carveout_rule != OCCPLAN_CARVEOUT_API)
        return;
    occplan_arch like_hopper = *gpu->arch;
    like_hopper.carveout_rule = OCCPLAN_CARVEOUT_MEASURED;
    occplan_gpu_info supposed = *gpu;
    supposed.arch = &like_hopper;
    uint32_t blocks = occplan_residency_of(&supposed, plan->launch).blocks_per_sm;
    if (blocks > residency->blocks_per_sm)
        occplan_findings_add(
            findings, CODE_CARVEOUT, OCCPLAN_POSSIBLE,
            "The hardware may hold more blocks per SM: NVIDIA's figure is %u, but the carve-out "
            "rule measured on Hopper would give %u. That rule is unmeasured on this chip.",
            residency->blocks_per_sm, blocks)
            ->experiment = "Run `occplan probe` with the same flags on this GPU.";
}

occplan_finding *occplan_note_cluster_loss(const occplan_gpu_info *gpu,
                                           const occplan_launch *launch,
                                           const occplan_residency *residency,
                                           occplan_findings *findings)
{
    uint64_t plain = (uint64_t)gpu->sms * residency->blocks_per_sm;
    if (!gpu->cluster_group_count || residency->concurrent_blocks >= plain)
        return NULL;
    g_autoptr(GString) groups = g_string_new(NULL);
    for (size_t i = 0; i < gpu->cluster_group_count; i++)
        g_string_append_printf(groups, " %u", gpu->cluster_groups[i]);
    occplan_finding *finding = occplan_findings_add(
        findings, CODE_CLUSTER_GROUPS, gpu->arch->measured ? OCCPLAN_MEASURED : OCCPLAN_LIKELY,
        "Clusters of %" PRIu64 " fill %" PRIu64 " of the %" PRIu64
        " block slots, because a cluster must fit inside one group of SMs (the groups' sizes are "
        "%s).",
        dim_count(launch->cluster), residency->concurrent_blocks, plain, groups->str + 1);
    occplan_launch balanced = *launch;
    balanced.cluster_policy = OCCPLAN_CLUSTER_BALANCE;
    uint64_t with_balance = occplan_gpu_capacity(gpu, &balanced, residency->blocks_per_sm);
    occplan_launch pairs = occplan_turn_knob(launch, KNOB_CLUSTER, 2);
    uint64_t with_pairs = occplan_gpu_capacity(gpu, &pairs, residency->blocks_per_sm);
    if (with_balance > residency->concurrent_blocks)
        finding->fix = occplan_findings_text(
            findings,
            "The load-balancing policy (--cluster-policy balance) runs %" PRIu64 " blocks at once.",
            with_balance);
    else if (with_pairs > residency->concurrent_blocks)
        finding->fix = occplan_findings_text(
            findings, "Clusters of 2 run %" PRIu64 " blocks at once.", with_pairs);
    return finding;
}

static void note_clusters(const occplan_gpu_info *gpu, const occplan_plan *plan,
                          occplan_findings *findings)
{
    const occplan_arch *arch = gpu->arch;
    uint64_t size = cluster_size(arch, plan->launch);
    occplan_note_cluster_loss(gpu, plan->launch, plan->residency, findings);
    if (size > 1 && gpu->sms && !gpu->cluster_group_count)
        occplan_findings_add(findings, CODE_CLUSTER_GROUPS, OCCPLAN_POSSIBLE,
                             "%" PRIu64
                             " blocks at once is an upper bound: a cluster must fit inside "
                             "one group of SMs, and this GPU's groups are unknown.",
                             plan->residency->concurrent_blocks)
            ->experiment = "Run `occplan capture` on the GPU, and pass its file as --gpu.";
    if (!arch->cluster_blocks_per_sm && plan->residency->blocks_per_sm > 1)
        occplan_findings_add(
            findings, CODE_CLUSTER_SLOTS, OCCPLAN_POSSIBLE,
            "A cluster launch may get fewer block slots, so this is an upper bound: Hopper holds "
            "at most 8 blocks of such a launch on an SM, and this chip is unmeasured.");
    if (size > arch->max_cluster_portable)
        occplan_findings_add(
            findings, CODE_OPT_IN, arch->max_cluster_size ? OCCPLAN_CERTAIN : OCCPLAN_POSSIBLE,
            "Clusters of more than %u blocks need an opt-in, which is assumed here%s.",
            arch->max_cluster_portable,
            arch->max_cluster_size ? "" : "; whether this chip allows them is unknown")
            ->fix = "Set cudaFuncAttributeNonPortableClusterSizeAllowed on the kernel.";
}

occplan_finding *occplan_note_wave_tail(uint64_t grid, uint64_t capacity,
                                        occplan_findings *findings)
{
    if (capacity == 0 || grid <= capacity)
        return NULL;
    uint64_t waves = divide_up(grid, capacity);
    uint64_t tail = grid - (waves - 1) * capacity;
    double waste = 1 - (double)grid / (double)(waves * capacity);
    if (waste < NOTABLE_WASTE)
        return NULL;
    occplan_finding *finding = occplan_findings_add(
        findings, CODE_WAVE_TAIL, OCCPLAN_CERTAIN,
        "The last of %" PRIu64 " waves has %" PRIu64 " block%s in %" PRIu64
        " slots; if blocks take equally long, that costs at most %.0f%% of the time.",
        waves, tail, occplan_plural(tail), capacity, 100 * waste);
    finding->fix =
        occplan_findings_text(findings, "Share the work among %" PRIu64 " or %" PRIu64 " blocks.",
                              (waves - 1) * capacity, waves * capacity);
    return finding;
}

static void note_shape(const occplan_gpu_info *gpu, const occplan_plan *plan,
                       occplan_findings *findings)
{
    uint64_t grid = dim_count(plan->launch->grid);
    uint64_t threads = dim_count(plan->launch->threads);
    occplan_note_wave_tail(grid, plan->residency->concurrent_blocks, findings);
    if (grid && grid < gpu->sms)
        occplan_findings_add(findings, CODE_SMALL_GRID, OCCPLAN_CERTAIN,
                             "The grid has %" PRIu64 " block%s for %u SMs, so %" PRIu64
                             " of the SMs stay idle.",
                             grid, occplan_plural(grid), gpu->sms, gpu->sms - grid);
    if (threads % WARP_SIZE)
        occplan_findings_add(findings, CODE_PARTIAL_WARP, OCCPLAN_CERTAIN,
                             "A block of %" PRIu64 " thread%s takes the room of %" PRIu64
                             ", because warps are allocated whole.",
                             threads, occplan_plural(threads), round_up(threads, WARP_SIZE));
}

static void note_registers(const occplan_gpu_info *gpu, const occplan_plan *plan,
                           occplan_findings *findings)
{
    bool any = plan->headroom_regs == gpu->arch->max_regs_per_thread;
    occplan_findings_add(findings, CODE_REGISTERS_ASSUMED, OCCPLAN_CERTAIN,
                         "No register count was given; the answer holds for %s %" PRId64
                         " registers per thread.",
                         any ? "any count up to the maximum of" : "up to", plan->headroom_regs);
}

static void note_sm_count(const occplan_gpu_info *gpu, occplan_findings *findings)
{
    static const char settle[] = "Give the count as --sms, or give deviceQuery's output "
                                 "or PyTorch's device properties as --gpu.";
    if (gpu->sm_counts) {
        g_autoptr(GString) sizes = g_string_new(NULL);
        for (const uint32_t *size = gpu->sm_counts; *size; size++)
            g_string_append_printf(sizes, "%s%u",
                                   !sizes->len ? ""
                                   : size[1]   ? ", "
                                               : " or ",
                                   *size);
        occplan_findings_add(
            findings, CODE_WHICH_GPU, OCCPLAN_POSSIBLE,
            "GPUs named %s come in several sizes, with %s SMs%s.", gpu->name, sizes->str,
            gpu->sms ? occplan_findings_text(findings, "; %u are assumed", gpu->sms) : "")
            ->fix = settle;
    } else if (!gpu->sms && !gpu->caveat && !g_str_has_prefix(gpu->name, "compute capability")) {
        occplan_findings_add(findings, CODE_WHICH_GPU, OCCPLAN_CERTAIN,
                             "occplan's tables have no SM count for %s%s%s.", gpu->name,
                             gpu->mig ? " MIG " : "", gpu->mig ? gpu->mig : "")
            ->fix = settle;
    }
}

void occplan_note_remarks(const occplan_gpu_info *gpu, const occplan_plan *plan,
                          occplan_findings *findings)
{
    const occplan_arch *arch = gpu->arch;
    const occplan_launch *launch = plan->launch;
    if (arch->assumptions)
        occplan_findings_add(findings, CODE_ASSUMED_ARCHITECTURE, OCCPLAN_POSSIBLE,
                             "Compute capability %s is not in the built-in tables. Assumed, %s.",
                             arch->name, arch->assumptions);
    if (gpu->caveat)
        occplan_findings_add(findings, CODE_WHICH_GPU, OCCPLAN_POSSIBLE, "%s", gpu->caveat);
    if (!plan->residency->launchable)
        return;
    note_sm_count(gpu, findings);
    if (launch->carveout != OCCPLAN_NO_CARVEOUT) {
        occplan_note_carveout_loss(gpu, launch, plan->residency, findings);
        note_carveout_rule(gpu, plan, findings);
    }
    if (cluster_size(arch, launch))
        note_clusters(gpu, plan, findings);
    if (plan->residency->blocks_per_sm < plan->residency->api_blocks_per_sm &&
        (plan->residency->limiters & RESOURCE_BIT(OCCPLAN_TENSOR_MEMORY)))
        occplan_findings_add(findings, CODE_TENSOR_MEMORY, OCCPLAN_LIKELY,
                             "Up to %u blocks can be resident, but only %u can hold their tensor "
                             "memory at once; the others wait for it.",
                             plan->residency->api_blocks_per_sm, plan->residency->blocks_per_sm);
    note_shape(gpu, plan, findings);
    if (launch->cooperative && launch->grid.x && !gpu->sms)
        occplan_findings_add(findings, CODE_COOPERATIVE, OCCPLAN_POSSIBLE,
                             "Whether the cooperative grid fits depends on the SM count, which was "
                             "not given.");
    if (launch->static_smem > arch->smem_per_block)
        occplan_findings_add(findings, CODE_STATIC_SHARED_MEMORY, OCCPLAN_CERTAIN,
                             "More than %u B of static shared memory needs the target sm_%u%ua and "
                             "CUDA 13 or later, which is assumed here.",
                             arch->smem_per_block, arch->major, arch->minor);
    else if (own_smem(launch) > arch->smem_per_block)
        occplan_findings_add(
            findings, CODE_OPT_IN, OCCPLAN_CERTAIN,
            "More than %u B of shared memory needs an opt-in, which is assumed here.",
            arch->smem_per_block)
            ->fix = occplan_findings_text(
            findings,
            "cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, %" PRIu64
            ")",
            dynamic_smem(launch));
    if (launch->spill_bytes && !launch->spills_known &&
        plan->residency->limiters & RESOURCE_BIT(OCCPLAN_REGISTERS))
        occplan_findings_add(findings, CODE_SPILLS, OCCPLAN_POSSIBLE,
                             "The kernel keeps values in local memory, so it may be spilling.")
            ->fix = "Build with -Xptxas -v to see. If it spills, allow more registers, even at the "
                    "cost of a block.";
    else if (launch->spill_bytes && plan->residency->limiters & RESOURCE_BIT(OCCPLAN_REGISTERS))
        occplan_findings_add(findings, CODE_SPILLS, OCCPLAN_CERTAIN,
                             "The kernel already spills, and with fewer registers it would spill "
                             "more.");
    if (launch->regs == 0)
        note_registers(gpu, plan, findings);
}
