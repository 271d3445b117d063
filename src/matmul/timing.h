/* The time model. docs/matmul.md walks through it. */
#ifndef OCCPLAN_MATMUL_TIMING_H
#define OCCPLAN_MATMUL_TIMING_H

#include "matmul/matmul.h"

/* data/matmul_model.json explains each, and lists them in this order. */
typedef struct {
    double launch_us, start_cycles, fill_share, hidden_share;
    double power_share, mma_sync_cycles, wgmma_sync_cycles;
    double read_rate, narrow_rows;
    double latency_cycles, miss_latency, queueing_share, wgmma_lag;
    double write_rate;
    double l2_share, dram_share;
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
    double latency, dram_time;
    bool guessed; /* typical figures stand in for some that the tables lack */
} matmul_clock;

matmul_clock occplan_matmul_clock(const matmul_problem *problem, const matmul_constants *constants);

/* `capacity` is how many blocks run at once. */
double occplan_matmul_microseconds(const matmul_clock *clock, const matmul_kernel *kernel,
                                   double capacity);

/* occplan_rank_matmul with other constants, for the tool that fits them. */
occplan_status occplan_rank_with(const matmul_constants *constants, const occplan_gpu *gpu,
                                 const occplan_matmul *matmul, const occplan_matmul_config *configs,
                                 size_t count, occplan_matmul_rank *ranks, occplan_error *error);

#endif
