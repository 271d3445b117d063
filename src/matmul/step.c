/* What one K tile of one block costs inside its SM. */
#include "matmul/timing.h"

enum {
    SMEM_BYTES_PER_CYCLE = 128, /* 32 banks of 4 B */
    WIDEST_LOAD_BYTES = 16,
    SCATTER_SIDE = 64 /* at which scatter_cycles holds */
};

static double product_cycles(const matmul_clock *clock, const matmul_kernel *kernel)
{
    const matmul_problem *problem = clock->problem;
    const occplan_matmul_config *config = &kernel->config;
    double rate = kernel->unit == UNIT_CORES ? clock->core_rate : clock->tensor_rate;
    if (kernel->unit == UNIT_MMA && (CHIP_HAS(problem, WGMMA) || problem->arch->tmem_columns))
        rate *= clock->constants->mma_share;
    /* fp16 runs at half of fp8's rate. */
    if (kernel->widened)
        rate /= clock->constants->widening_slowdown * (CHIP_HAS(problem, TENSOR_FP8) ? 2 : 1);
    return (double)config->block_m * config->block_n * config->block_k / rate;
}

/* The warps, or groups of them, that each read all of B's tile. */
static double b_readers(const matmul_kernel *kernel)
{
    uint32_t rows = kernel->config.block_m;
    return kernel->unit == UNIT_TCGEN05 ? MAX(rows / 128, 1)
           : kernel->unit == UNIT_WGMMA ? rows / 64.0
                                        : MIN(kernel->warps_m, MAX(rows / 16, 1));
}

/* Transposing writes one element at a time, and a longer side makes more of them collide. */
static double scatter_cycles(const matmul_clock *clock, const matmul_kernel *kernel, uint32_t side,
                             matmul_route route, bool along_k)
{
    if (route == ROUTE_DIRECT || along_k || kernel->unit < UNIT_WGMMA ||
        clock->problem->in_bytes == 2)
        return 0;
    return clock->constants->scatter_cycles * side * kernel->config.block_k *
           sqrt((double)side / SCATTER_SIDE);
}

/* Each operand is written once, and read by all that need it. */
static double smem_cycles(const matmul_clock *clock, const matmul_kernel *kernel)
{
    const matmul_problem *problem = clock->problem;
    const occplan_matmul_config *config = &kernel->config;
    if (kernel->unit == UNIT_CORES) {
        /* For each K, a thread reads a row and a column of its square of sums. */
        double threads = config->num_warps * WARP_SIZE;
        double side = sqrt((double)config->block_m * config->block_n / threads);
        return threads * 2 * side * sizeof(float) * config->block_k / SMEM_BYTES_PER_CYCLE;
    }
    double a_readers = kernel->unit == UNIT_TCGEN05 ? 1 : kernel->warps_n;
    double bytes = (double)a_tile_bytes(problem, config) * (1 + a_readers) +
                   (double)b_tile_bytes(problem, config) * (1 + b_readers(kernel));
    return bytes / SMEM_BYTES_PER_CYCLE +
           scatter_cycles(clock, kernel, config->block_m, kernel->a_route, problem->a_along_k) +
           scatter_cycles(clock, kernel, config->block_n, kernel->b_route, problem->b_along_k);
}

/* Every warp runs the loop's own instructions, and at least one load for each operand. */
static double issue_cycles(const matmul_clock *clock, const matmul_kernel *kernel)
{
    const matmul_problem *problem = clock->problem;
    const occplan_matmul_config *config = &kernel->config;
    double warps = config->num_warps;
    double a_width = WARP_SIZE * (problem->a_unaligned ? problem->in_bytes : WIDEST_LOAD_BYTES);
    double b_width = WARP_SIZE * (problem->b_unaligned ? problem->b_bytes : WIDEST_LOAD_BYTES);
    double loads = MAX((double)a_tile_bytes(problem, config) / a_width, warps) +
                   MAX((double)b_tile_bytes(problem, config) / b_width, warps);
    return clock->constants->warp_cycles * warps +
           (kernel->tma ? 0 : clock->constants->load_cycles * loads);
}

/* mma converts B in every warp that reads it; the later instructions need it done once. */
static double conversion_cycles(const matmul_clock *clock, const matmul_kernel *kernel)
{
    if (!clock->problem->mixed)
        return 0;
    return (double)kernel->config.block_n * kernel->config.block_k *
           (kernel->unit >= UNIT_WGMMA ? 1 : b_readers(kernel)) / clock->constants->conversion_rate;
}

matmul_step occplan_matmul_step(const matmul_clock *clock, const matmul_kernel *kernel)
{
    const matmul_constants *c = clock->constants;
    double products = product_cycles(clock, kernel);
    double smem = smem_cycles(clock, kernel);
    double copying =
        kernel->tma ? 0 : (double)operand_bytes(clock->problem, &kernel->config) / c->copy_rate;
    /* Without tensor cores, the reads and the products compete for the same issue slots. */
    if (kernel->unit == UNIT_CORES)
        products += smem;
    return (matmul_step){.compute = slowest(products, smem, issue_cycles(clock, kernel)) +
                                    conversion_cycles(clock, kernel) +
                                    (kernel->serial_wgmma ? c->serial_copy_share * copying : 0),
                         .copying = copying,
                         /* Groups of four warps cover each other's waits for wgmma. */
                         .barrier = kernel->unit >= UNIT_WGMMA
                                        ? c->wgmma_sync_cycles * 4 / kernel->config.num_warps
                                        : c->mma_sync_cycles};
}
