/* The multistage kernels of CUTLASS 2. */
#include "matmul/matmul.h"

/* The cores read along M and N. An operand that is stored along K is transposed on its way in,
 * and a word of padding for each bank keeps those writes apart. */
static uint64_t transposing_padding(const matmul_problem *problem)
{
    return (uint64_t)(problem->a_along_k + problem->b_along_k) * WARP_SIZE * sizeof(float);
}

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
    bool cores = kernel->unit == UNIT_CORES;
    kernel->smem_operands += cores ? config->num_stages * transposing_padding(problem) : 0;
    /* Each row of warps passes a few padded rows at a time. */
    kernel->smem_epilogue =
        (uint64_t)(cores ? 4 : 8) * kernel->warps_m * (config->block_n + 8) * problem->sum_bytes;
    kernel->smem_estimated = kernel->smem_epilogue > kernel->smem_operands;
    double sums = sums_per_thread(problem, config, config->num_warps);
    if (config->num_stages > 2) {
        occplan_estimate_registers(problem, kernel, sums, 1.4 * sums + 48);
        return;
    }
    /* With two stages, the next tile waits in registers. */
    double staged = (double)operand_bytes(problem, config) / 4 / (config->num_warps * WARP_SIZE);
    occplan_estimate_registers(problem, kernel, sums + 1.4 * staged, 1.4 * sums + staged + 29);
}

const matmul_style occplan_style_cutlass2 = {
    .name = "cutlass2",
    .derive = derive,
    .usual = {64, 4, 8, 2, 5, 0},
    .fewest_stages = 2,
};
