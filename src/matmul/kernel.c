/* The hand-written styles, and what all styles share. */
#include "matmul/matmul.h"

enum {
    CUTLASS3_WARPS = 12,
    CUTLASS3_REGS = 168,
    CUTLASS3_CONSUMER_REGS = 232,
    CUTLASS3_BARRIER_BYTES = 1024
};

void occplan_spread_warps(matmul_kernel *kernel)
{
    /* In fragments of 16x8. A tie, and warps that the tile is too small for, go down. */
    int warps = doublings(kernel->config.num_warps);
    int down = doublings(kernel->config.block_m / 16);
    int across = doublings(kernel->config.block_n / 8);
    int columns = CLAMP((warps + across - down) / 2, 0, MIN(warps, across));
    kernel->warps_n = 1U << columns;
    kernel->warps_m = 1U << (warps - columns);
}

void occplan_estimate_registers(const matmul_problem *problem, matmul_kernel *kernel, double sums,
                                double wanted)
{
    /* Told the block size, the compiler spills rather than make a kernel that cannot launch. */
    uint32_t warps = (uint32_t)round_up(kernel->config.num_warps, 4);
    uint32_t most = CLAMP(problem->arch->regs_per_block / WARP_SIZE / warps / 8 * 8, 8,
                          problem->arch->max_regs_per_thread);
    most = kernel->config.regs ? kernel->config.regs : most;
    kernel->regs = kernel->config.regs || wanted > most ? most : (uint32_t)wanted;
    kernel->spill_risk = sums + 16 > most                        ? OCCPLAN_SPILL_LIKELY
                         : wanted > most && !kernel->config.regs ? OCCPLAN_SPILL_POSSIBLE
                                                                 : OCCPLAN_SPILL_UNLIKELY;
}

static double sums_per_thread(const matmul_problem *problem, const occplan_matmul_config *config,
                              uint32_t warps)
{
    return (double)config->block_m * config->block_n * problem->sum_bytes / 4 / (warps * WARP_SIZE);
}

static void derive_wmma(const matmul_problem *problem, matmul_kernel *kernel)
{
    occplan_matmul_config *config = &kernel->config;
    config->num_warps = config->num_warps ? config->num_warps : 8;
    config->num_stages = MAX(config->num_stages, 1);
    bool square = config->block_m % 16 == 0 && config->block_n % 16 == 0;
    bool oblong = (config->block_m % 32 == 0 && config->block_n % 8 == 0) ||
                  (config->block_m % 8 == 0 && config->block_n % 32 == 0);
    if (problem->in_bytes == 4 && (!square || config->block_k % 8))
        kernel->refusal = "A wmma tile of tf32 must be made of 16x16x8 fragments.";
    else if (problem->in_bytes != 4 && (!(square || oblong) || config->block_k % 16))
        kernel->refusal = "A wmma tile must be made of 16x16x16, 32x8x16 or 8x32x16 fragments.";
    else if (config->skew % 16)
        kernel->refusal =
            "wmma needs rows that are a multiple of 16 B apart, so the skew must be one too.";
    occplan_spread_warps(kernel);
    kernel->buffers = config->num_stages;
    kernel->smem_operands =
        config->num_stages * (operand_bytes(problem, config) +
                              (uint64_t)(config->block_m + config->block_n) * config->skew);
    kernel->smem_epilogue = (uint64_t)config->block_m * config->block_n * problem->sum_bytes;
    kernel->smem_estimated = false;
    double sums = sums_per_thread(problem, config, config->num_warps);
    occplan_estimate_registers(problem, kernel, sums, 1.3 * sums + 48);
}

static void derive_cutlass2(const matmul_problem *problem, matmul_kernel *kernel)
{
    occplan_matmul_config *config = &kernel->config;
    if (!config->num_warps)
        config->num_warps =
            (uint32_t)CLAMP((uint64_t)config->block_m * config->block_n / 64 / 64, 4, 8);
    config->num_stages = config->num_stages ? config->num_stages : problem->sm >= 80 ? 3 : 2;
    kernel->unit = problem->matmul.dtype == OCCPLAN_FP32 ? UNIT_CORES : UNIT_MMA;
    matmul_instruction instruction = occplan_matmul_instruction(problem, kernel);
    if (config->block_m % instruction.m || config->block_n % instruction.n ||
        config->block_k % instruction.k)
        kernel->refusal = "The tile is not a multiple of the tensor instruction's shape.";
    occplan_spread_warps(kernel);
    kernel->buffers = config->num_stages;
    kernel->smem_operands = config->num_stages * operand_bytes(problem, config);
    /* Each row of warps passes eight padded rows at a time. */
    kernel->smem_epilogue =
        (uint64_t)8 * kernel->warps_m * (config->block_n + 8) * problem->sum_bytes;
    kernel->smem_estimated = kernel->smem_epilogue > kernel->smem_operands;
    double sums = sums_per_thread(problem, config, config->num_warps);
    occplan_estimate_registers(problem, kernel, sums, 1.4 * sums + 48);
}

static void derive_cutlass3(const matmul_problem *problem, matmul_kernel *kernel)
{
    occplan_matmul_config *config = &kernel->config;
    bool pingpong = problem->matmul.schedule == OCCPLAN_PINGPONG;
    uint32_t rows = pingpong ? 64 : 128; /* that the consumer warps multiply at once */
    config->num_warps = CUTLASS3_WARPS;
    kernel->unit = UNIT_WGMMA;
    kernel->warps_m = rows / 16;
    if (config->block_m % rows || config->block_n % 8 || config->block_k * problem->in_bytes % 32)
        kernel->refusal =
            pingpong ? "The pingpong schedule needs M in multiples of 64, N of 8, and K of 32 B."
                     : "The cooperative schedule needs M in multiples of 128, N of 8, and K of 32 "
                       "B; pingpong takes M of 64.";
    uint32_t columns = MIN(32, config->block_n & -config->block_n);
    kernel->smem_epilogue = (uint64_t)(problem->matmul.no_c ? 2 : 4) * MIN(rows, config->block_m) *
                            columns * problem->out_bytes;
    kernel->smem_barriers = CUTLASS3_BARRIER_BYTES;
    uint64_t others = round_up(kernel->smem_epilogue + kernel->smem_barriers, 128);
    uint64_t room = MAX(problem->arch->smem_per_block_optin, others) - others;
    if (!config->num_stages)
        config->num_stages = (uint32_t)CLAMP(
            room / (round_up(operand_bytes(problem, config), 128) + 16), 2, MATMUL_MOST_SMALL);
    kernel->buffers = config->num_stages;
    kernel->smem_operands = config->num_stages * operand_bytes(problem, config);
    kernel->smem_is_shared = false;
    kernel->smem_estimated = problem->in_bytes != 2 || problem->out_bytes != 2;
    /* The producer warps hand their registers over to the consumers. */
    kernel->regs = config->regs ? config->regs : CUTLASS3_REGS;
    if (sums_per_thread(problem, config, kernel->warps_m) + 16 > CUTLASS3_CONSUMER_REGS)
        kernel->spill_risk = OCCPLAN_SPILL_LIKELY;
}

void occplan_derive_kernel(const matmul_problem *problem, const occplan_matmul_config *config,
                           matmul_kernel *kernel)
{
    static void (*const styles[])(const matmul_problem *, matmul_kernel *) = {
        [OCCPLAN_STYLE_TRITON] = occplan_derive_triton,
        [OCCPLAN_STYLE_WMMA] = derive_wmma,
        [OCCPLAN_STYLE_CUTLASS2] = derive_cutlass2,
        [OCCPLAN_STYLE_CUTLASS3] = derive_cutlass3};
    *kernel = (matmul_kernel){
        .config = *config, .unit = UNIT_MMA, .warps_m = 1, .warps_n = 1, .smem_is_shared = true};
    kernel->config.split_k = MAX(config->split_k, 1);
    kernel->config.cluster_m = MAX(config->cluster_m, 1);
    kernel->config.cluster_n = MAX(config->cluster_n, 1);
    styles[problem->matmul.style](problem, kernel);
    uint64_t main_loop = kernel->smem_operands + kernel->smem_barriers;
    kernel->smem = kernel->smem_is_shared ? MAX(main_loop, kernel->smem_epilogue)
                                          : main_loop + kernel->smem_epilogue;
    if (problem->matmul.style != OCCPLAN_STYLE_TRITON)
        kernel->certain_smem = kernel->smem_estimated ? kernel->smem_operands : kernel->smem;
    if (config->smem) {
        kernel->smem = kernel->certain_smem = config->smem;
        kernel->smem_estimated = false;
    }
}

occplan_launch occplan_matmul_launch(const matmul_kernel *kernel)
{
    const occplan_matmul_config *config = &kernel->config;
    occplan_launch launch = OCCPLAN_LAUNCH_INIT;
    launch.threads = line_of((uint64_t)config->num_warps * WARP_SIZE);
    launch.regs = kernel->regs;
    launch.smem = kernel->smem;
    launch.tmem_columns = kernel->tmem_columns;
    if (config->cluster_m * config->cluster_n > 1)
        launch.cluster = line_of((uint64_t)config->cluster_m * config->cluster_n);
    return launch;
}
