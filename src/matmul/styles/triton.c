/* What Triton 3.6 makes of a matmul. The rules were derived from its output. */
#include "matmul/styles/triton.h"

enum {
    MOST_ELEMENTS = 1 << 20
};

static bool is_power_of_two(uint32_t value)
{
    return (value & (value - 1)) == 0;
}

static void choose_unit(const matmul_problem *problem, matmul_kernel *kernel)
{
    const occplan_matmul_config *config = &kernel->config;
    bool tall = config->block_m >= 64 && config->block_n >= 8 && config->num_warps >= 4;
    if (!CHIP_HAS(problem, MMA_K16) && problem->matmul.dtype != OCCPLAN_FP32)
        kernel->no_tensor_cores =
            "Below compute capability 8.0, Triton 3.6 multiplies without tensor cores.";
    if (kernel->no_tensor_cores || problem->matmul.dtype == OCCPLAN_FP32)
        kernel->unit = UNIT_CORES;
    else if (tall && CHIP_HAS(problem, WGMMA))
        kernel->unit = UNIT_WGMMA;
    else if (tall && problem->arch->tmem_columns && config->num_warps <= 8 &&
             problem->matmul.dtype != OCCPLAN_INT8)
        kernel->unit = UNIT_TCGEN05;
    kernel->widened = problem->matmul.dtype == OCCPLAN_FP8 && kernel->unit == UNIT_MMA &&
                      !CHIP_HAS(problem, MMA_FP8);
    if (kernel->unit == UNIT_WGMMA) {
        kernel->warps_m = MIN(config->num_warps, config->block_m / 16);
        kernel->warps_n = config->num_warps / kernel->warps_m;
    } else {
        occplan_spread_warps(kernel);
    }
}

static matmul_route route_of(const matmul_problem *problem, const matmul_kernel *kernel,
                             bool along_k, bool converted)
{
    /* Without TMA a descriptor becomes pointers, whose alignment the compiler does not know. */
    bool unaligned = !problem->tma && (problem->matmul.unaligned || problem->matmul.loads);
    if (!CHIP_HAS(problem, ASYNC_COPY) || unaligned)
        return ROUTE_UNBUFFERED;
    if (kernel->unit < UNIT_WGMMA)
        return ROUTE_DIRECT;
    if (converted)
        return ROUTE_REWRITTEN;
    /* wgmma transposes only 16-bit operands, and tcgen05 also bytes. */
    if (along_k || problem->in_bytes == 2 ||
        (problem->in_bytes == 1 && kernel->unit == UNIT_TCGEN05))
        return ROUTE_DIRECT;
    if (problem->tma)
        return ROUTE_REWRITTEN;
    return problem->in_bytes == 1 ? ROUTE_UNBUFFERED : ROUTE_SCATTERED;
}

static void derive(const matmul_problem *problem, matmul_kernel *kernel)
{
    occplan_matmul_config *config = &kernel->config;
    config->num_warps = config->num_warps ? config->num_warps : 4;
    config->num_stages = config->num_stages ? config->num_stages : 3;
    kernel->smem_estimated = true;
    if (!is_power_of_two(config->block_m) || !is_power_of_two(config->block_n) ||
        !is_power_of_two(config->block_k) || !is_power_of_two(config->num_warps))
        kernel->refusal = "Triton needs powers of two for the tile's sides and for the warps.";
    else if (config->block_k < (problem->in_bytes == 1 ? 32 : 16))
        kernel->refusal = "tl.dot needs a K of at least 16, or 32 for 8-bit types.";
    else if ((uint64_t)config->block_m * config->block_n > MOST_ELEMENTS)
        kernel->refusal = "A Triton tensor has at most 1048576 elements.";
    if (kernel->refusal) {
        kernel->smem_operands = operand_bytes(problem, config);
        return;
    }
    choose_unit(problem, kernel);
    kernel->a_route = route_of(problem, kernel, problem->a_along_k, false);
    kernel->b_route = route_of(problem, kernel, problem->b_along_k, problem->mixed);
    kernel->buffers = kernel->a_route == ROUTE_UNBUFFERED || kernel->b_route == ROUTE_UNBUFFERED
                          ? 1
                          : config->num_stages;
    occplan_size_triton_memory(problem, kernel);
    /* Least squares on the 480 standard configs for sm_90. Each 16-byte load keeps an address. */
    double threads = config->num_warps * WARP_SIZE;
    double sums = sums_per_thread(problem, config, config->num_warps);
    double loads = (double)operand_bytes(problem, config) / 16 / threads;
    double wanted = kernel->unit >= UNIT_WGMMA
                        ? 15 + 1.3 * sums + 1.9 * loads + config->block_k / 8.0
                        : 32 + 1.6 * sums + 2.8 * loads;
    occplan_estimate_registers(problem, kernel, kernel->unit == UNIT_TCGEN05 ? sums / 2 : sums,
                               wanted);
}

const matmul_style occplan_style_triton = {
    .name = "triton",
    .derive = derive,
    .usual = {16, 4, 8, 2, 5, 0},
    .fewest_stages = 2,
    .takes_any_type = true,
    .sets_certain_smem = true,
    .fitted = true,
};
