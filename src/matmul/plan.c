/* One config in full. */
#include "matmul/timing.h"

#include "advice/findings.h"

#include <inttypes.h>

typedef struct {
    occplan_matmul_plan public;
    matmul_problem problem;
    matmul_kernel kernel;
    occplan_plan *plan;
    occplan_findings *findings;
    occplan_matmul_config alternatives[MOST_ALTERNATIVES];
} whole_plan;

static void note_bank_conflicts(whole_plan *whole)
{
    /* Eight rows are read at once, 16 B of each, from banks that repeat every 128 B. */
    const occplan_matmul_config *config = &whole->kernel.config;
    uint32_t row = config->block_k * whole->problem.in_bytes;
    uint32_t pitch = row + config->skew;
    uint32_t ways = MIN((pitch & -pitch) / 16, 8);
    /* The Programming Guide takes multiples of 16 B, but the PTX ISA only those of a fragment's
     * row. */
    if (pitch % 32 && whole->problem.in_bytes == 2)
        occplan_findings_add(whole->findings, CODE_UNSUPPORTED_SHAPE, OCCPLAN_POSSIBLE,
                             "Rows are %u B apart. The Programming Guide allows wmma that, but the "
                             "PTX ISA asks for rows on 32-byte boundaries.",
                             pitch);
    if (ways <= 1)
        return;
    uint32_t for_two_way = (96 - row % 64) % 64;
    occplan_findings_add(whole->findings, CODE_BANK_CONFLICTS, OCCPLAN_LIKELY,
                         "Rows are %u B apart in shared memory, so they start in the same banks: a "
                         "skew of %u B leaves %u-way bank conflicts.",
                         pitch, config->skew, ways)
        ->fix = occplan_findings_text(
        whole->findings,
        "The PTX ISA wants wmma rows on 32-byte boundaries, and within that rule %s. --skew %u "
        "would leave no conflicts, and the Programming Guide allows it, but it breaks that rule.",
        ways == 2
            ? "no skew leaves fewer conflicts"
            : occplan_findings_text(whole->findings,
                                    "--skew %u leaves the fewest conflicts (2-way)", for_two_way),
        row / 16 % 2 ? 0 : 16);
}

static void note_estimates(whole_plan *whole, const occplan_matmul_config *given)
{
    const matmul_kernel *kernel = &whole->kernel;

    if (kernel->spill_risk)
        occplan_findings_add(
            whole->findings, CODE_SPILLS,
            kernel->spill_risk == OCCPLAN_SPILL_LIKELY ? OCCPLAN_LIKELY : OCCPLAN_POSSIBLE,
            "Each thread holds so much of the tile that registers spill to local memory.")
            ->fix = "Use more warps, or a smaller tile.";
    if (kernel->no_tensor_cores)
        occplan_findings_add(whole->findings, CODE_NO_TENSOR_CORES, OCCPLAN_CERTAIN, "%s",
                             kernel->no_tensor_cores);
    if (kernel->widened && !CHIP_HAS(&whole->problem, TENSOR_FP8))
        occplan_findings_add(whole->findings, CODE_WIDENED_OPERANDS, OCCPLAN_CERTAIN,
                             "Below compute capability 8.9, Triton 3.6 builds fp8 only as e5m2, "
                             "and multiplies it as fp16.");
    if (whole->problem.matmul.loads == OCCPLAN_LOADS_TMA && !whole->problem.tma)
        occplan_findings_add(whole->findings, CODE_IGNORED_SETTING, OCCPLAN_CERTAIN,
                             "This chip has no TMA, so the loads use pointers.");
    if (given->skew && !whole->problem.style->takes_skew)
        occplan_findings_add(whole->findings, CODE_IGNORED_SETTING, OCCPLAN_CERTAIN,
                             "This style chooses its own layout, so the skew is ignored.");
    else if (given->num_warps && given->num_warps != kernel->config.num_warps)
        occplan_findings_add(whole->findings, CODE_IGNORED_SETTING, OCCPLAN_CERTAIN,
                             "This style chooses its own warps: %u.", kernel->config.num_warps);
    if (kernel->smem_estimated)
        occplan_findings_add(whole->findings, CODE_SMEM_ESTIMATED, OCCPLAN_POSSIBLE,
                             "The shared memory is an estimate for this chip, type or tile; give "
                             "the real figure as --smem.");
    if (!given->regs)
        occplan_findings_add(
            whole->findings, CODE_REGISTERS_ESTIMATED, OCCPLAN_POSSIBLE,
            "The %u registers per thread are an estimate; give the real count as --regs.",
            kernel->regs);
}

static void count_work(whole_plan *whole)
{
    const matmul_problem *problem = &whole->problem;
    const occplan_matmul_config *config = &whole->kernel.config;
    occplan_matmul_plan *out = &whole->public;
    matmul_instruction instruction = occplan_matmul_instruction(problem, &whole->kernel);
    uint64_t m = tiles_down(problem, config) * round_up(config->block_m, instruction.m);
    uint64_t n = tiles_across(problem, config) * round_up(config->block_n, instruction.n);
    uint64_t k = steps_per_block(problem, config) * config->split_k * config->block_k;
    out->tile_waste = 1 - (double)problem->matmul.m * problem->matmul.n * problem->matmul.k /
                              ((double)m * (double)n * (double)k);
    if (instruction.name && !problem->refusal && !whole->kernel.refusal) {
        out->tensor_instructions =
            capped_product(capped_product(m / instruction.m, n / instruction.n),
                           k / instruction.k * instruction.counts);
        out->tensor_instructions_sum = occplan_findings_text(
            whole->findings,
            "%" PRIu64 " x %" PRIu64 " x %" PRIu64
            " multiply-adds%s / (%u x %u x %u in one %s)%s%s",
            m, n, k, out->tile_waste > 0 ? " with padding" : "", instruction.m, instruction.n,
            instruction.k, instruction.name,
            instruction.counts > 1
                ? occplan_findings_text(whole->findings, " x %u", instruction.counts)
                : "",
            instruction.why_counts);
    }
    uint64_t capacity = blocks_at_once(problem, whole->plan->residency->concurrent_blocks);
    if (!out->launchable || !capacity)
        return;
    uint64_t tiles = tile_count(problem, config);
    out->wave_waste = 1 - (double)tiles / (double)round_up(tiles, capacity);
    matmul_clock clock = occplan_matmul_clock(problem, &occplan_matmul_constants);
    matmul_step step = occplan_matmul_step(&clock, &whole->kernel);
    matmul_traffic traffic = occplan_matmul_traffic(&clock, &whole->kernel, (double)capacity);
    out->microseconds = clock.guessed ? 0
                                      : occplan_matmul_time(&clock, &whole->kernel, &step, &traffic,
                                                            (double)capacity);
    const char *caveat = occplan_configs_caveat(problem->gpu, &problem->matmul, config, 1);
    if (caveat && !clock.guessed)
        occplan_findings_add(whole->findings, CODE_UNMEASURED, OCCPLAN_POSSIBLE, "%s", caveat);
}

static void fill_in(whole_plan *whole, const occplan_matmul_config *given, uint64_t blocks)
{
    const matmul_kernel *kernel = &whole->kernel;
    const char *refusal = whole->problem.refusal ? whole->problem.refusal : kernel->refusal;
    whole->public =
        (occplan_matmul_plan){.matmul = &whole->problem.matmul,
                              .config = &kernel->config,
                              .plan = whole->plan,
                              .findings = whole->findings,
                              .launchable = !refusal && whole->plan->residency->launchable,
                              .threads = whole->plan->launch->threads.x,
                              .regs = kernel->regs,
                              .spill_risk = kernel->spill_risk,
                              .smem = kernel->smem,
                              .smem_operands = kernel->smem_operands,
                              .smem_epilogue = kernel->smem_epilogue,
                              .smem_barriers = kernel->smem_barriers,
                              .smem_is_shared = kernel->smem_is_shared,
                              .smem_estimated = kernel->smem_estimated,
                              .tmem_columns = kernel->tmem_columns,
                              .blocks = blocks};
    if (refusal)
        occplan_findings_add(whole->findings,
                             whole->problem.refusal ? CODE_UNSUPPORTED_TYPE
                                                    : CODE_UNSUPPORTED_SHAPE,
                             OCCPLAN_CERTAIN, "%s", refusal);
    if (!refusal && whole->problem.style->takes_skew)
        note_bank_conflicts(whole);
    if (!refusal)
        note_estimates(whole, given);
    if (blocks)
        count_work(whole);
    if (whole->problem.refusal || (!refusal && whole->plan->residency->blocks_per_sm))
        return;
    whole->public.alternatives = whole->alternatives;
    whole->public.alternative_count =
        occplan_nearest_configs(&whole->problem, &kernel->config, whole->alternatives);
}

occplan_status occplan_plan_matmul(const occplan_gpu *gpu, const occplan_matmul *matmul,
                                   const occplan_matmul_config *config, occplan_matmul_plan **plan,
                                   occplan_error *error)
{
    if (!plan)
        return BAD_INPUT(error, "the output is NULL");
    g_autofree whole_plan *whole = g_new0(whole_plan, 1);
    TRY(occplan_read_matmul(gpu, matmul, &whole->problem, error));
    TRY(occplan_check_matmul_config(config, error));
    occplan_derive_kernel(&whole->problem, config, &whole->kernel);
    uint64_t blocks = tile_count(&whole->problem, &whole->kernel.config);
    if (whole->problem.matmul.persistent && gpu->info.sms)
        blocks = MIN(blocks, round_up(gpu->info.sms, (uint64_t)whole->kernel.config.cluster_m *
                                                         whole->kernel.config.cluster_n));
    occplan_launch launch = occplan_matmul_launch(&whole->kernel);
    launch.grid.x = (uint32_t)MIN(blocks, UINT32_MAX);
    TRY(occplan_plan_launch(gpu, &launch, &whole->plan, error));
    whole->findings = occplan_findings_new();
    fill_in(whole, config, blocks);
    *plan = &g_steal_pointer(&whole)->public;
    return OCCPLAN_OK;
}

const occplan_finding *occplan_matmul_refusal(const occplan_matmul_plan *plan)
{
    const whole_plan *whole = (const whole_plan *)plan;
    return whole->problem.refusal || whole->kernel.refusal ? occplan_findings_at(plan->findings, 0)
                                                           : NULL;
}

void occplan_matmul_plan_free(occplan_matmul_plan *plan)
{
    if (!plan)
        return;
    whole_plan *whole = (whole_plan *)plan;
    occplan_plan_free(whole->plan);
    occplan_findings_free(whole->findings);
    g_free(whole);
}
