/* What all styles share. */
#include "matmul/matmul.h"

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
    kernel->missing_regs = kernel->config.regs ? 0 : MAX(wanted / most - 1, 0);
    kernel->spill_risk = sums + 16 > most                        ? OCCPLAN_SPILL_LIKELY
                         : wanted > most && !kernel->config.regs ? OCCPLAN_SPILL_POSSIBLE
                                                                 : OCCPLAN_SPILL_UNLIKELY;
}

void occplan_derive_kernel(const matmul_problem *problem, const occplan_matmul_config *config,
                           matmul_kernel *kernel)
{
    *kernel = (matmul_kernel){
        .config = *config, .unit = UNIT_MMA, .warps_m = 1, .warps_n = 1, .smem_is_shared = true};
    kernel->config.split_k = MAX(config->split_k, 1);
    kernel->config.cluster_m = MAX(config->cluster_m, 1);
    kernel->config.cluster_n = MAX(config->cluster_n, 1);
    problem->style->derive(problem, kernel);
    uint64_t main_loop = kernel->smem_operands + kernel->smem_barriers;
    kernel->smem = kernel->smem_is_shared ? MAX(main_loop, kernel->smem_epilogue)
                                          : main_loop + kernel->smem_epilogue;
    if (!problem->style->sets_certain_smem)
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
