/* The time model. docs/matmul.md walks through it. */
#ifndef OCCPLAN_MATMUL_TIMING_H
#define OCCPLAN_MATMUL_TIMING_H

#include "matmul/matmul.h"

#include <math.h>

/* data/matmul_model.json explains each, and lists them in this order. */
typedef struct {
    double launch_us, cold_launch_us, start_cycles, fill_cycles, block_write_rate, write_rate;
    double mma_share, widening_slowdown, conversion_rate, scatter_cycles;
    double load_cycles, warp_cycles, mma_sync_cycles, wgmma_sync_cycles;
    double copy_rate, serial_copy_share;
    double read_rate, narrow_rows;
    double latency_cycles, miss_cycles, tma_cycles, queueing_share, busy_share;
    double l2_share, dram_share, drift_share;
    double spill_cost, twin_margin;
} matmul_constants;

extern const matmul_constants occplan_matmul_constants;

/* The id of the GPU that they were fitted on, and what is said of every other. */
extern const char occplan_matmul_fitted_gpu[];
extern const char occplan_matmul_other_gpu_caveat[];
#define OTHER_GPU_CAVEAT(name)                                                                     \
    "The time model was fitted on a whole " name                                                   \
    ", not on this GPU: the times and their order are unmeasured here."

/* What holds for every config of one problem. Times are in cycles. */
typedef struct {
    const matmul_problem *problem;
    const matmul_constants *constants;
    double sms, clock_mhz;
    double tensor_rate, core_rate; /* multiply-adds per cycle and SM */
    double l2_bytes, dram_rate;
    double block_write_cycles, write_cycles; /* for a byte */
    double operand_bytes, result_bytes;      /* of the whole matrices */
    double evicted;                          /* the share of them that leaves L2 between uses */
    bool guessed; /* typical figures stand in for some that the tables lack */
} matmul_clock;

matmul_clock occplan_matmul_clock(const matmul_problem *problem, const matmul_constants *constants);

/* The slowest of several things that overlap, but not perfectly: a 4-norm. */
static inline double slowest(double a, double b, double c)
{
    return sqrt(sqrt(a * a * (a * a) + b * b * (b * b) + c * c * (c * c)));
}

/* The cycles that one step of one block takes inside its SM. */
typedef struct {
    double compute; /* of what the SM's blocks take turns at */
    double copying; /* for the threads to ask for the operands */
    double barrier;
} matmul_step;

matmul_step occplan_matmul_step(const matmul_clock *clock, const matmul_kernel *kernel);

/* What one block asks of the memory system. */
typedef struct {
    double l2;      /* cycles in each step, if every SM asks as much */
    double dram;    /* cycles in each step, if no other block asks */
    double latency; /* of a load */
    double written; /* bytes, at the end */
} matmul_traffic;

/* `capacity` is how many blocks run at once. */
matmul_traffic occplan_matmul_traffic(const matmul_clock *clock, const matmul_kernel *kernel,
                                      double capacity);

/* In microseconds. */
double occplan_matmul_time(const matmul_clock *clock, const matmul_kernel *kernel,
                           const matmul_step *step, const matmul_traffic *traffic, double capacity);

/* Reorders the head of `ranks`, which are in order of time, so that it holds different bets. */
void occplan_vary_shortlist(const matmul_constants *constants, const occplan_matmul_config *configs,
                            occplan_matmul_rank *ranks, size_t count);

/* occplan_rank_matmul with other constants, for the tool that fits them. */
occplan_status occplan_rank_with(const matmul_constants *constants, const occplan_gpu *gpu,
                                 const occplan_matmul *matmul, const occplan_matmul_config *configs,
                                 size_t count, occplan_matmul_rank *ranks, occplan_error *error);

#endif
