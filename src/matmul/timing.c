#include "matmul/timing.h"

#include <math.h>

/* Documented: 32 banks of 4 B, and the rows that a load must have to use whole sectors well. */
static const double SMEM_BYTES_PER_CYCLE = 128;
enum {
    FULL_ROW_BYTES = 128
};

/* Measured by `occplan pipes`: on a chip with wgmma, mma.sync reaches this much of the peak. */
static const double OLDER_INSTRUCTION_SHARE = 0.66;

/* A guess, large enough to put such configs last. */
static const double SPILL_SLOWDOWN = 6;

static double known(double value, double typical, bool *guessed)
{
    *guessed = *guessed || value <= 0;
    return value > 0 ? value : typical;
}

static occplan_rate rate_of(const matmul_problem *problem)
{
    return problem->matmul.dtype == OCCPLAN_FP16 && problem->sum_bytes == 2
               ? OCCPLAN_RATE_TENSOR_FP16_ACC16
               : problem->type->rate;
}

matmul_clock occplan_matmul_clock(const matmul_problem *problem, const matmul_constants *constants)
{
    const occplan_gpu_info *gpu = &problem->gpu->info;
    matmul_clock clock = {.problem = problem, .constants = constants, .sms = gpu->sms};
    clock.clock_mhz = known(gpu->clock_mhz, 1700, &clock.guessed);
    clock.tensor_rate =
        known(gpu->rates[rate_of(problem)], 1024.0 / problem->in_bytes, &clock.guessed);
    clock.core_rate = known(gpu->rates[OCCPLAN_RATE_FP32], 128, &clock.guessed);
    /* A MIG instance has its share of the memory system; other subsets of SMs have all of it. */
    double share = gpu->mig ? (double)gpu->sms / gpu->total_sms : 1;
    double l2_bytes = share * known((double)gpu->l2_bytes, 3e5 * gpu->total_sms, &clock.guessed);
    double dram_rate = share *
                       known(gpu->memory_bandwidth_gbs, 12.0 * gpu->total_sms, &clock.guessed) *
                       1e3 / clock.clock_mhz;

    /* Run again and again, matrices stay in L2 until they outgrow a share of it. */
    double m = problem->matmul.m;
    double n = problem->matmul.n;
    double bytes = (m + n) * problem->matmul.k * problem->in_bytes + m * n * problem->out_bytes;
    double missed = CLAMP(bytes / (constants->l2_share * l2_bytes) - 1, 0, 1);
    clock.latency = constants->latency_cycles * (1 + constants->miss_latency * missed);
    clock.dram_time = missed * bytes / (constants->dram_share * dram_rate);
    return clock;
}

/* The slowest of several things that overlap, but not perfectly: a 4-norm. */
static double slowest(double a, double b, double c)
{
    return sqrt(sqrt(a * a * (a * a) + b * b * (b * b) + c * c * (c * c)));
}

/* What one block asks for. */
typedef struct {
    double steps;
    double compute;  /* cycles of tensor cores or of shared memory, in each step */
    double barrier;  /* cycles at the end of each step, which other blocks help to cover */
    double read;     /* cycles of L2 in each step, with narrow rows counted dearer */
    double exposed;  /* the share of the wait for L2 that falls on each step */
    double ends;     /* cycles to fill the pipeline, and to store the result */
    bool overlapped; /* a next wave starts while this one ends */
} block_work;

static block_work work_of(const matmul_clock *clock, const matmul_kernel *kernel, double down)
{
    const matmul_problem *problem = clock->problem;
    const occplan_matmul_config *config = &kernel->config;
    double a = (double)config->block_m * config->block_k * problem->in_bytes;
    double b = (double)config->block_n * config->block_k * problem->in_bytes;
    double rate =
        kernel->unit == UNIT_CORES ? clock->core_rate
        : kernel->unit == UNIT_MMA && (CHIP_HAS(problem, WGMMA) || problem->arch->tmem_columns)
            ? clock->tensor_rate * OLDER_INSTRUCTION_SHARE
            : clock->tensor_rate;
    /* Each operand is written to shared memory once, and read by every warp, or group, that needs
     * it. */
    double b_readers = kernel->unit == UNIT_TCGEN05 ? MAX(config->block_m / 128, 1)
                       : kernel->unit == UNIT_WGMMA
                           ? config->block_m / 64.0
                           : MIN(kernel->warps_m, MAX(config->block_m / 16, 1));
    double a_readers = kernel->unit == UNIT_TCGEN05 ? 1 : kernel->warps_n;
    double smem = (a * (1 + a_readers) + b * (1 + b_readers)) / SMEM_BYTES_PER_CYCLE;
    double products = (double)config->block_m * config->block_n * config->block_k / rate;

    double rows = problem->matmul.m / down; /* of the tile that are inside the matrix */
    const matmul_constants *c = clock->constants;
    double narrow = c->narrow_rows;
    double a_read = rows * config->block_k * problem->in_bytes *
                    (1 + narrow * (config->block_k * problem->in_bytes < FULL_ROW_BYTES));
    double b_read = b * (1 + narrow * (config->block_n * problem->in_bytes < FULL_ROW_BYTES));
    /* Partial sums are read back as well. */
    double written = rows * config->block_n *
                     (config->split_k > 1 ? 2 * problem->sum_bytes : problem->out_bytes);
    double ahead = kernel->buffers - 1;
    return (block_work){
        .steps = (double)steps_per_block(problem, config),
        .compute = MAX(products, smem),
        .barrier = (kernel->unit <= UNIT_MMA ? c->mma_sync_cycles : c->wgmma_sync_cycles) * 2 /
                   sqrtf((float)config->num_warps),
        /* The blocks of a cluster share their loads. */
        .read = (a_read * config->cluster_m + b_read * config->cluster_n) /
                (c->read_rate * config->cluster_m * config->cluster_n),
        .exposed =
            ahead > 1 ? 1 / (ahead - (kernel->unit >= UNIT_WGMMA ? c->wgmma_lag : 0)) : 2 - ahead,
        .ends = c->fill_share * ahead * (a + b) / SMEM_BYTES_PER_CYCLE + written / c->write_rate};
}

/* A wave lasts as long as its most loaded SM. */
static double wave_time(const matmul_clock *clock, const matmul_kernel *kernel,
                        const block_work *work, double blocks)
{
    const matmul_constants *c = clock->constants;
    double per_sm = blocks / clock->sms;
    double most = (double)(uint64_t)per_sm;
    most += most < per_sm;

    /* A busier chip runs at a lower clock. */
    double each = 1 / most;
    double compute = work->compute * (1 + c->power_share * per_sm * each);
    double reading = work->read * per_sm;
    /* With two buffers or one, the wait is not hidden behind the products. */
    double waiting = (clock->latency + c->queueing_share * reading) * work->exposed +
                     (kernel->buffers > 2 ? 0 : compute);
    double step = slowest(most * compute + work->barrier * each, reading, waiting);
    double ends = c->start_cycles + most * work->ends;
    return work->steps * step + ends * (work->overlapped && most > 1 ? 1 - c->hidden_share : 1);
}

double occplan_matmul_microseconds(const matmul_clock *clock, const matmul_kernel *kernel,
                                   double capacity)
{
    double down = (double)tiles_down(clock->problem, &kernel->config);
    double blocks =
        down * (double)tiles_across(clock->problem, &kernel->config) * kernel->config.split_k;
    block_work work = work_of(clock, kernel, down);
    work.overlapped = blocks > capacity;
    double full_waves = (double)(uint64_t)(blocks / capacity);
    double rest = blocks - full_waves * capacity;
    double cycles = (full_waves > 0 ? full_waves * wave_time(clock, kernel, &work, capacity) : 0) +
                    (rest > 0 ? wave_time(clock, kernel, &work, rest) : 0);
    cycles *= kernel->spill_risk == OCCPLAN_SPILL_LIKELY ? SPILL_SLOWDOWN : 1;
    cycles = clock->dram_time > 0 ? slowest(cycles, clock->dram_time, 0) : cycles;
    return clock->constants->launch_us + cycles / clock->clock_mhz;
}

const char *occplan_matmul_caveat(const occplan_gpu *gpu, const occplan_matmul *matmul)
{
    matmul_problem problem;
    if (occplan_read_matmul(gpu, matmul, &problem, NULL) != OCCPLAN_OK)
        return NULL;
    if (!g_str_equal(gpu->info.id, occplan_matmul_fitted_gpu) ||
        gpu->info.sms != gpu->info.total_sms)
        return occplan_matmul_other_gpu_caveat;
    if (!problem.style->fitted || problem.in_bytes != 2 || problem.matmul.unaligned ||
        problem.mixed || problem.matmul.layout || problem.matmul.loads ||
        problem.matmul.persistent || problem.matmul.cache)
        return "The time model was fitted on aligned 16-bit Triton kernels, not on this kind: the "
               "times and their order are unmeasured here.";
    return NULL;
}
