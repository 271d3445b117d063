/* The multistage kernels of CUTLASS 2. */
#include "matmul/matmul.h"

static void derive(const matmul_problem *problem, matmul_kernel *kernel)
{
    occplan_matmul_config *config = &kernel->config;
    if (!config->num_warps)
        config->num_warps =
            (uint32_t)CLAMP((uint64_t)config->block_m * config->block_n / 64 / 64, 4, 8);
    config->num_stages = config->num_stages              ? config->num_stages
                         : CHIP_HAS(problem, ASYNC_COPY) ? 3
                                                         : 2;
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
    /* With two stages, the next tile waits in registers. */
    double staged = config->num_stages > 2 ? 0
                                           : (double)operand_bytes(problem, config) / 4 /
                                                 (config->num_warps * WARP_SIZE);
    occplan_estimate_registers(problem, kernel, sums + 1.4 * staged, 1.4 * sums + staged + 28);
}

const matmul_style occplan_style_cutlass2 = {
    .name = "cutlass2",
    .derive = derive,
    .usual = {64, 4, 8, 2, 5, 0},
    .fewest_stages = 2,
};
