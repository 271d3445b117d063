/* From a block's steps and traffic to the time of the whole matmul. */
#include "matmul/timing.h"

/* A guess, large enough to put such configs last. */
static const double SPILL_SLOWDOWN = 6;

static double known(double value, double typical, bool *guessed)
{
    *guessed = *guessed || value <= 0;
    return value > 0 ? value : typical;
}

/* Of the type that is really multiplied. */
static occplan_rate rate_of(const matmul_problem *problem)
{
    if (problem->type->needs & ~problem->arch->features)
        return CHIP_HAS(problem, MMA_K16) ? OCCPLAN_RATE_TENSOR_FP16_ACC32 : OCCPLAN_RATE_FP32;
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
    clock.l2_bytes = share * known((double)gpu->l2_bytes, 3e5 * gpu->total_sms, &clock.guessed);
    clock.dram_rate = share * constants->dram_share *
                      known(gpu->memory_bandwidth_gbs, 12.0 * gpu->total_sms, &clock.guessed) *
                      1e3 / clock.clock_mhz;

    clock.block_write_cycles = 1 / constants->block_write_rate;
    clock.write_cycles = 1 / constants->write_rate;

    double m = problem->matmul.m;
    double n = problem->matmul.n;
    clock.operand_bytes = (m * problem->in_bytes + n * problem->b_bytes) * problem->matmul.k;
    clock.result_bytes = m * n * problem->out_bytes;
    double bytes = clock.operand_bytes + clock.result_bytes;
    clock.evicted = CLAMP(bytes / (constants->l2_share * clock.l2_bytes) - 1, 0, 1);
    return clock;
}

/* A wave lasts as long as its most loaded SM. */
static double wave_time(const matmul_clock *clock, const matmul_kernel *kernel,
                        const matmul_step *step, const matmul_traffic *traffic, double steps,
                        double blocks)
{
    const matmul_constants *c = clock->constants;
    double per_sm = blocks / clock->sms;
    double most = (double)(uint64_t)per_sm;
    most += most < per_sm;

    double compute = most * step->compute;
    double reading = slowest(per_sm * traffic->l2, blocks * traffic->dram, 0);
    double round_trip =
        traffic->latency + step->copying + c->queueing_share * reading + c->busy_share * compute;
    /* The loads in flight share the wait. One that is not made ahead comes on top of the products.
     */
    double ahead = kernel->buffers - 1;
    double waiting = ahead > 0 ? round_trip / ahead : round_trip + step->compute;
    if (ahead > 0 && (kernel->a_route == ROUTE_UNBUFFERED || kernel->b_route == ROUTE_UNBUFFERED))
        waiting += c->latency_cycles + step->compute;
    double each_step = slowest(compute, reading, waiting) + step->barrier;

    double filling =
        c->fill_cycles * ahead * most * (double)operand_bytes(clock->problem, &kernel->config);
    double storing = traffic->written * (clock->block_write_cycles + per_sm * clock->write_cycles);
    return steps * each_step + filling + storing;
}

double occplan_matmul_time(const matmul_clock *clock, const matmul_kernel *kernel,
                           const matmul_step *step, const matmul_traffic *traffic, double capacity)
{
    const matmul_constants *c = clock->constants;
    const occplan_matmul *matmul = &clock->problem->matmul;
    double blocks = (double)tile_count(clock->problem, &kernel->config);
    double steps = (double)steps_per_block(clock->problem, &kernel->config);
    double full_waves = (double)(uint64_t)(blocks / capacity);
    double rest = blocks - full_waves * capacity;
    double cycles = c->start_cycles * (matmul->persistent ? 1 : full_waves + (rest > 0));
    if (full_waves > 0)
        cycles += full_waves * wave_time(clock, kernel, step, traffic, steps, capacity);
    if (rest > 0)
        cycles += wave_time(clock, kernel, step, traffic, steps, rest);
    cycles *= kernel->spill_risk == OCCPLAN_SPILL_LIKELY
                  ? SPILL_SLOWDOWN
                  : MIN(1 + c->spill_cost * kernel->missing_regs, SPILL_SLOWDOWN);
    return (matmul->cache == OCCPLAN_CACHE_COLD ? c->cold_launch_us : c->launch_us) +
           cycles / clock->clock_mhz;
}
