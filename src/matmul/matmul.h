/* From a config to the kernel that it would become. */
#ifndef OCCPLAN_MATMUL_MATMUL_H
#define OCCPLAN_MATMUL_MATMUL_H

#include "model/residency.h"

#include <occplan/matmul.h>

enum {
    MATMUL_LONGEST_SIDE = 1 << 16,
    MATMUL_MOST_SMALL = 4096
};

/* A checked problem with its defaults filled in, on one GPU. */
typedef struct {
    occplan_matmul matmul;
    const occplan_gpu *gpu;
    const occplan_arch *arch;
    uint32_t sm; /* 90 */
    uint32_t in_bytes, sum_bytes, out_bytes;
    const char *refusal; /* why no config can do it; else NULL */
} matmul_problem;

typedef enum {
    UNIT_CORES,
    UNIT_MMA,
    UNIT_WGMMA,
    UNIT_TCGEN05
} matmul_unit;

typedef struct {
    occplan_matmul_config config; /* with the defaults filled in */
    const char *refusal;          /* why the tile cannot be built; else NULL */
    matmul_unit unit;
    uint32_t warps_m, warps_n; /* how the warps that multiply divide the tile */
    uint32_t buffers;          /* of operand tiles, counting the one in use; 1: no pipeline */
    uint64_t smem_operands, smem_epilogue, smem_barriers;
    uint64_t smem;
    uint64_t certain_smem; /* that no compiler's choice would lower */
    bool smem_is_shared, smem_estimated;
    uint32_t tmem_columns;
    uint32_t regs;
    occplan_spill_risk spill_risk;
} matmul_kernel;

occplan_status occplan_read_matmul(const occplan_gpu *gpu, const occplan_matmul *given,
                                   matmul_problem *problem, occplan_error *error);
occplan_status occplan_check_matmul_config(const occplan_matmul_config *config,
                                           occplan_error *error);

/* `config` has been checked. */
void occplan_derive_kernel(const matmul_problem *problem, const occplan_matmul_config *config,
                           matmul_kernel *kernel);
void occplan_derive_triton(const matmul_problem *problem, matmul_kernel *kernel);

/* Shares the tile among the warps so that each one's part is as square as can be. */
void occplan_spread_warps(matmul_kernel *kernel);

/* From the registers that the sums take, and those that the compiler would like in all. */
void occplan_estimate_registers(const matmul_problem *problem, matmul_kernel *kernel, double sums,
                                double wanted);

/* Without a grid. */
occplan_launch occplan_matmul_launch(const matmul_kernel *kernel);

/* The base-2 logarithm, rounded down; 0 for 0. */
static inline int doublings(uint32_t value)
{
    return 31 - __builtin_clz(value | 1);
}

static inline uint64_t operand_bytes(const matmul_problem *problem,
                                     const occplan_matmul_config *config)
{
    return (uint64_t)(config->block_m + config->block_n) * config->block_k * problem->in_bytes;
}

/* Tiles down and across, in whole clusters. */
static inline uint64_t tiles_down(const matmul_problem *problem,
                                  const occplan_matmul_config *config)
{
    return divide_up(problem->matmul.m, (uint64_t)config->block_m * config->cluster_m) *
           config->cluster_m;
}

static inline uint64_t tiles_across(const matmul_problem *problem,
                                    const occplan_matmul_config *config)
{
    return divide_up(problem->matmul.n, (uint64_t)config->block_n * config->cluster_n) *
           config->cluster_n;
}

static inline uint64_t steps_per_block(const matmul_problem *problem,
                                       const occplan_matmul_config *config)
{
    return divide_up(problem->matmul.k, (uint64_t)config->block_k * config->split_k);
}

/* The machine instruction that does the products. */
typedef struct {
    const char *name; /* NULL without tensor cores */
    uint32_t m, n, k;
    uint32_t counts; /* how often a profiler counts one of that shape */
    const char *why_counts;
} matmul_instruction;

matmul_instruction occplan_matmul_instruction(const matmul_problem *problem,
                                              const matmul_kernel *kernel);

/* Why this GPU, style and types cannot go together; else NULL. */
const char *occplan_matmul_type_refusal(const matmul_problem *problem);

#endif
