/* What Triton 3.6 makes of a pointer-based matmul with row-major operands. The rules were derived
 * from its output; docs/matmul.md gives how often they hold. */
#include "matmul/matmul.h"

enum {
    CHECKED_LEAST_SIDE = 16,
    CHECKED_MOST_SIDE = 256,
    MOST_ELEMENTS = 1 << 20,
    LANE_BITS = 5
};

static uint32_t bits_of(uint64_t power_of_two)
{
    return (uint32_t)__builtin_ctzll(power_of_two);
}

static uint64_t bit_run(uint32_t first, uint32_t count)
{
    return ((UINT64_C(1) << count) - 1) << first;
}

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
    if (kernel->unit == UNIT_WGMMA) {
        kernel->warps_m = MIN(config->num_warps, config->block_m / 16);
        kernel->warps_n = config->num_warps / kernel->warps_m;
    } else {
        occplan_spread_warps(kernel);
    }
}

/* Number the tile's elements row by row. These are the bits of that number that choose a thread,
 * rather than one of its registers, when the products are done. */
static uint64_t thread_bits_of_sums(const matmul_kernel *kernel)
{
    const occplan_matmul_config *config = &kernel->config;
    uint32_t row = bits_of(config->block_n); /* the lowest bit of the row */
    uint32_t across = bits_of(kernel->warps_n);
    if (kernel->unit == UNIT_TCGEN05) {
        uint32_t threads = LANE_BITS + bits_of(config->num_warps);
        uint32_t down = MIN(threads, bits_of(config->block_m));
        return bit_run(row - (threads - down), threads);
    }
    uint32_t first_warp_column = kernel->unit == UNIT_WGMMA ? MAX(row, 3 + across) - across : 3;
    return bit_run(1, 2) | bit_run(row, 3) | bit_run(row + 4, bits_of(kernel->warps_m)) |
           (bit_run(first_warp_column, across) & bit_run(0, row));
}

/* The sums pass through shared memory to reach the layout of the store. A bit that chooses a
 * register in both layouts halves the scratch, unless it is used to widen the accesses. */
static uint64_t epilogue_bytes(const matmul_problem *problem, const matmul_kernel *kernel)
{
    const occplan_matmul_config *config = &kernel->config;
    uint32_t all = bits_of(config->block_m) + bits_of(config->block_n);
    uint32_t threads = LANE_BITS + bits_of(config->num_warps);
    uint32_t per_thread = MAX(all, threads) - threads;
    uint32_t widest = bits_of(16 / problem->out_bytes);
    uint64_t thread_bits = thread_bits_of_sums(kernel) | bit_run(MIN(widest, per_thread), threads);
    uint32_t common = (uint32_t)__builtin_popcountll(bit_run(0, all) & ~thread_bits);
    /* Where matrix loads or stores do the work, an access is one word wide. */
    bool by_matrix = kernel->unit == UNIT_TCGEN05
                         ? per_thread > 4
                         : CHIP_HAS(problem, STMATRIX) || kernel->warps_n == 1 ||
                               (config->block_n >= 256 && kernel->warps_n <= 4);
    uint32_t widening = by_matrix ? widest - 2 : widest;
    return (uint64_t)problem->out_bytes << all >> (MAX(common, widening) - widening);
}

static uint64_t buffered(const matmul_problem *problem, const matmul_kernel *kernel, uint64_t bytes,
                         bool staged_once)
{
    const occplan_matmul_config *config = &kernel->config;
    /* An asynchronous copy moves at least 4 aligned bytes for each thread. */
    if (staged_once || problem->matmul.unaligned ||
        bytes < (uint64_t)config->num_warps * WARP_SIZE * 4)
        return bytes * (kernel->unit == UNIT_TCGEN05 && config->num_stages > 1 ? 2 : 1);
    return bytes *
           (kernel->unit >= UNIT_WGMMA ? config->num_stages : MAX(config->num_stages - 1, 1));
}

static void size_memory(const matmul_problem *problem, matmul_kernel *kernel)
{
    const occplan_matmul_config *config = &kernel->config;
    uint64_t a = (uint64_t)config->block_m * config->block_k * problem->in_bytes;
    uint64_t b = (uint64_t)config->block_n * config->block_k * problem->in_bytes;
    /* A row-major B of bytes is transposed on its way in. */
    bool transposed =
        problem->in_bytes == 1 &&
        (kernel->unit == UNIT_WGMMA || (config->block_n == 16 && CHIP_HAS(problem, TENSOR_FP8) &&
                                        b > (uint64_t)config->num_warps * 128));
    bool widened = problem->matmul.dtype == OCCPLAN_FP8 && kernel->unit == UNIT_MMA &&
                   CHIP_HAS(problem, TENSOR_FP8) && !CHIP_HAS(problem, MMA_FP8);
    bool usual_sides = MIN(config->block_m, config->block_n) >= CHECKED_LEAST_SIDE &&
                       MAX(config->block_m, config->block_n) <= CHECKED_MOST_SIDE;
    kernel->smem_operands =
        buffered(problem, kernel, a, false) + buffered(problem, kernel, b, transposed);
    if (!CHIP_HAS(problem, MMA_K16)) /* widened to fp32, one operand at a time */
        kernel->smem_operands = MAX(a, b) * 4 / problem->in_bytes;
    else if (widened && config->num_stages == 1)
        kernel->smem_operands = MAX(a, b);
    if (kernel->unit == UNIT_TCGEN05) {
        kernel->smem_barriers = config->num_stages > 1 ? 16 : 8;
        kernel->tmem_columns =
            MAX(config->block_n * MAX(config->block_m / 128, 1), LEAST_TMEM_COLUMNS);
    }
    if (kernel->unit != UNIT_CORES && usual_sides)
        kernel->smem_epilogue = epilogue_bytes(problem, kernel);
    bool checked = kernel->unit != UNIT_CORES && usual_sides && problem->in_bytes == 2 &&
                   CHIP_HAS(problem, TRITON_CHECKED) && config->cluster_m * config->cluster_n == 1;
    kernel->smem_estimated =
        !checked || problem->out_bytes != 2 || problem->sum_bytes != 4 || problem->matmul.unaligned;
    /* Another epilogue may need no scratch, and blocks of a cluster share one tile. */
    if (checked)
        kernel->certain_smem = kernel->smem_operands;
    else if (kernel->unit != UNIT_CORES && config->num_stages > 1 &&
             config->cluster_m * config->cluster_n == 1)
        kernel->certain_smem = buffered(problem, kernel, a, false);
}

static void derive(const matmul_problem *problem, matmul_kernel *kernel)
{
    occplan_matmul_config *config = &kernel->config;
    config->num_warps = config->num_warps ? config->num_warps : 4;
    config->num_stages = config->num_stages ? config->num_stages : 3;
    kernel->buffers =
        !CHIP_HAS(problem, ASYNC_COPY) || problem->matmul.unaligned ? 1 : config->num_stages;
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
    size_memory(problem, kernel);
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
    .falls_back_on_cores = true,
    .sets_certain_smem = true,
    .fitted = true,
};
