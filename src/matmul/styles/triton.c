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
        kernel->warps_n = config->num_warps >> doublings(kernel->warps_m);
        /* Seen in the machine code, for 16-bit and fp8 operands. */
        kernel->serial_wgmma = config->block_n >= 256 && config->num_warps >= 8 &&
                               problem->b_along_k &&
                               (problem->in_bytes == 2 || problem->matmul.dtype == OCCPLAN_FP8);
    } else {
        occplan_spread_warps(kernel);
    }
}

static matmul_route route_of(const matmul_problem *problem, const matmul_kernel *kernel,
                             bool along_k, bool unaligned, bool converted)
{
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

/* The elements that a thread loads one at a time, each of which takes a register or more. */
static double single_loads(const matmul_problem *problem, const matmul_kernel *kernel)
{
    const occplan_matmul_config *config = &kernel->config;
    uint32_t rows =
        problem->a_unaligned || kernel->a_route == ROUTE_SCATTERED ? config->block_m : 0;
    uint32_t columns =
        problem->b_unaligned || kernel->b_route == ROUTE_SCATTERED ? config->block_n : 0;
    return rows + columns
               ? (double)(rows + columns) * config->block_k / (config->num_warps * WARP_SIZE)
               : 0;
}

/* Least squares on the kernels recorded for sm_90. Each load keeps an address, unless TMA does. */
static double registers_wanted(const matmul_problem *problem, const matmul_kernel *kernel,
                               double sums)
{
    const occplan_matmul_config *config = &kernel->config;
    if (problem->a_unaligned || problem->b_unaligned)
        return 45 + 1.4 * sums + 3 * single_loads(problem, kernel);
    double loads_per_byte = problem->tma ? 0 : 1.0 / (16 * config->num_warps * WARP_SIZE);
    double a = (double)a_tile_bytes(problem, config) * loads_per_byte;
    double b = (double)b_tile_bytes(problem, config) * loads_per_byte;
    bool plain = problem->tma || (problem->a_along_k && problem->b_along_k);
    if (kernel->unit < UNIT_WGMMA)
        return 30 + (problem->in_bytes == 2 && !plain ? 1.6 : 1.3) * sums + 1.5 * a + 2.8 * b;
    if (problem->tma)
        return 26 + sums;
    return 20 + (plain ? 1.07 : 1.17) * sums + 2.3 * (a + b) + 1.8 * single_loads(problem, kernel);
}

/* ptxas gives up a few registers where that lets one more block fit. */
static double trimmed_for_a_block(const matmul_problem *problem,
                                  const occplan_matmul_config *config, double wanted)
{
    uint32_t for_one = problem->arch->regs_per_sm / WARP_SIZE >> doublings(config->num_warps);
    uint32_t blocks = (uint32_t)(for_one / (0.95 * wanted));
    uint32_t allowed = blocks > 1 ? for_one / blocks / 8 * 8 : UINT32_MAX;
    return MIN(wanted, allowed);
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
    kernel->tma = problem->tma;
    kernel->a_route = route_of(problem, kernel, problem->a_along_k, problem->a_unaligned, false);
    kernel->b_route =
        route_of(problem, kernel, problem->b_along_k, problem->b_unaligned, problem->mixed);
    kernel->buffers = kernel->a_route == ROUTE_UNBUFFERED && kernel->b_route == ROUTE_UNBUFFERED
                          ? 1
                          : config->num_stages;
    occplan_size_triton_memory(problem, kernel);
    double sums = sums_per_thread(problem, config, config->num_warps);
    double held =
        (kernel->unit == UNIT_TCGEN05 ? sums / 2 : sums) + 1.25 * single_loads(problem, kernel);
    occplan_estimate_registers(
        problem, kernel, held,
        trimmed_for_a_block(problem, config, registers_wanted(problem, kernel, sums)));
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
