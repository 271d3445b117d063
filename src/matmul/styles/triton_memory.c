/* The shared memory that Triton 3.6 allocates. The rules were derived from its output;
 * docs/matmul.md gives how often they hold. */
#include "matmul/styles/triton.h"

enum {
    CHECKED_LEAST_SIDE = 16,
    CHECKED_MOST_SIDE = 256,
    LANE_BITS = 5,
    BARRIER_BYTES = 8
};

static uint32_t bits_of(uint64_t power_of_two)
{
    return (uint32_t)__builtin_ctzll(power_of_two);
}

static uint64_t bit_run(uint32_t first, uint32_t count)
{
    return ((UINT64_C(1) << count) - 1) << first;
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
    uint32_t widest = bits_of(16) - bits_of(problem->out_bytes);
    uint64_t thread_bits = thread_bits_of_sums(kernel) | bit_run(MIN(widest, per_thread), threads);
    uint32_t common = (uint32_t)__builtin_popcountll(bit_run(0, all) & ~thread_bits);
    /* Where matrix loads or stores move narrow results, an access is one word wide. */
    bool by_matrix = kernel->unit == UNIT_TCGEN05
                         ? per_thread > 4
                         : CHIP_HAS(problem, STMATRIX) || kernel->warps_n == 1 ||
                               (config->block_n >= 256 && kernel->warps_n <= 4);
    uint32_t widening = by_matrix && problem->out_bytes < 4 ? widest - 2 : widest;
    return (uint64_t)problem->out_bytes << all >> (MAX(common, widening) - widening);
}

/* How many tiles of one operand are held as they were loaded. */
static uint32_t copies(const matmul_problem *problem, const matmul_kernel *kernel, uint64_t bytes,
                       matmul_route route)
{
    uint32_t stages = kernel->config.num_stages;
    /* An asynchronous copy moves at least 4 aligned bytes for each thread. */
    bool too_small = !problem->tma && bytes < (uint64_t)kernel->config.num_warps * WARP_SIZE * 4;
    if (route == ROUTE_REWRITTEN)
        return too_small ? 0 : stages - 1;
    if (route == ROUTE_UNBUFFERED || too_small)
        return kernel->unit == UNIT_TCGEN05 && stages > 1 ? 2 : 1;
    return kernel->unit >= UNIT_WGMMA ? stages : MAX(stages - 1, 1);
}

static void size_operands(const matmul_problem *problem, matmul_kernel *kernel)
{
    const occplan_matmul_config *config = &kernel->config;
    uint64_t a = a_tile_bytes(problem, config);
    uint64_t b = b_tile_bytes(problem, config);
    uint32_t a_copies = copies(problem, kernel, a, kernel->a_route);
    uint32_t b_copies = copies(problem, kernel, b, kernel->b_route);
    uint64_t rewritten =
        (kernel->a_route == ROUTE_REWRITTEN ? a : 0) +
        (kernel->b_route == ROUTE_REWRITTEN ? b / problem->b_bytes * problem->in_bytes : 0);
    kernel->smem_operands = a * a_copies + b * b_copies + rewritten;
    /* In these cases the operands pass through one scratch, each in its turn. */
    if (!CHIP_HAS(problem, MMA_K16) && problem->in_bytes < 4)
        kernel->smem_operands = MAX(a, b) * 4 / problem->in_bytes; /* widened to fp32 */
    else if (config->num_stages == 1 && kernel->unit == UNIT_MMA &&
             (kernel->widened || problem->tma))
        kernel->smem_operands = MAX(a, b);

    if (kernel->unit == UNIT_TCGEN05)
        kernel->smem_barriers = config->num_stages > 1 ? 2 * BARRIER_BYTES : BARRIER_BYTES;
    if (problem->tma) /* operands that travel alike share their barriers */
        kernel->smem_barriers +=
            (uint64_t)BARRIER_BYTES * (MAX(a_copies, 1) + (a_copies == b_copies ? 0 : b_copies));
}

/* Whether the rules equalled the compiler on every recorded config of this kind. */
static bool operands_are_checked(const matmul_problem *problem, const matmul_kernel *kernel)
{
    if (!CHIP_HAS(problem, TRITON_CHECKED) || kernel->unit == UNIT_CORES || problem->mixed)
        return false;
    if (problem->in_bytes == 2)
        return !problem->matmul.loads || (problem->tma && kernel->unit != UNIT_TCGEN05);
    return CHIP_HAS(problem, WGMMA) && !problem->matmul.loads &&
           (problem->in_bytes == 4 || problem->matmul.layout == OCCPLAN_LAYOUT_RC);
}

static bool epilogue_is_checked(const matmul_problem *problem, const matmul_kernel *kernel)
{
    return has_usual_result_size(problem) && problem->sum_bytes == 4 &&
           !problem->matmul.unaligned &&
           (!problem->matmul.persistent || (problem->in_bytes == 2 && CHIP_HAS(problem, STMATRIX) &&
                                            kernel->unit != UNIT_TCGEN05));
}

void occplan_size_triton_memory(const matmul_problem *problem, matmul_kernel *kernel)
{
    const occplan_matmul_config *config = &kernel->config;
    bool usual_sides = MIN(config->block_m, config->block_n) >= CHECKED_LEAST_SIDE &&
                       MAX(config->block_m, config->block_n) <= CHECKED_MOST_SIDE;
    bool alone = config->cluster_m * config->cluster_n == 1;
    size_operands(problem, kernel);
    if (problem->tma)
        kernel->smem_epilogue = (uint64_t)config->block_m * config->block_n * problem->out_bytes;
    else if (kernel->unit != UNIT_CORES && usual_sides)
        kernel->smem_epilogue = epilogue_bytes(problem, kernel);
    /* A persistent kernel loads the next tile's operands while it stores a result. */
    kernel->smem_is_shared = !problem->matmul.persistent || config->num_stages == 1;
    if (kernel->unit == UNIT_TCGEN05)
        kernel->tmem_columns =
            MAX(config->block_n * MAX(config->block_m / 128, 1), LEAST_TMEM_COLUMNS);

    bool checked = usual_sides && alone && operands_are_checked(problem, kernel);
    kernel->smem_estimated = !checked || !epilogue_is_checked(problem, kernel);
    /* Another epilogue may need no scratch, and blocks of a cluster share one tile. */
    uint64_t a = a_tile_bytes(problem, config);
    if (problem->a_unaligned != problem->b_unaligned) /* the other may be unaligned too */
        kernel->certain_smem =
            kernel->unit == UNIT_CORES || !alone ? 0 : MAX(a, b_tile_bytes(problem, config));
    else if (checked)
        kernel->certain_smem = kernel->smem_operands;
    else if (kernel->unit != UNIT_CORES && config->num_stages > 1 && alone &&
             (problem->a_along_k || problem->in_bytes > 1) &&
             (problem->tma || !problem->matmul.loads))
        kernel->certain_smem = a * copies(problem, kernel, a, kernel->a_route);
}
