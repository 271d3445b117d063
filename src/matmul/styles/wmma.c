/* Skewed operands in shared memory, which the output tile reuses. */
#include "matmul/matmul.h"

#include <math.h>

static const char *refuse(const matmul_problem *problem)
{
    if (problem->matmul.dtype == OCCPLAN_FP32)
        return NO_FULL_FP32;
    return problem->matmul.dtype == OCCPLAN_FP8 ? "wmma has no fp8 fragments." : NULL;
}

/* The operands' fragments grow with the side of a warp's part of the tile. The factors are those of
 * NVIDIA's sample cudaTensorCoreGemm, compiled for sm_75, sm_80 and sm_90. */
static double fragment_registers(const matmul_problem *problem, double sums)
{
    return sqrt(sums) * (CHIP_HAS(problem, STMATRIX)  ? 6.75
                         : CHIP_HAS(problem, MMA_K16) ? 11.5
                                                      : 13.25);
}

static void derive(const matmul_problem *problem, matmul_kernel *kernel)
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
    /* Its fragments for tf32 and int8 are built from the shallower shape. */
    kernel->shallow_mma = problem->in_bytes != 2;
    double sums = sums_per_thread(problem, config, config->num_warps);
    occplan_estimate_registers(problem, kernel, sums,
                               32 + sums + fragment_registers(problem, sums));
}

const matmul_style occplan_style_wmma = {
    .name = "wmma",
    .derive = derive,
    .refuse = refuse,
    .usual = {32, 4, 8, 1, 2, 16},
    .fewest_stages = 1,
    .takes_skew = true,
};
