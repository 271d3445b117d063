/* From a config to the kernel that it would become. */
#ifndef OCCPLAN_MATMUL_MATMUL_H
#define OCCPLAN_MATMUL_MATMUL_H

#include "model/residency.h"
#include "support/error.h"

#include <occplan/matmul.h>

enum {
    MATMUL_LONGEST_SIDE = 1 << 16,
    MATMUL_MOST_SMALL = 4096,
    MOST_ALTERNATIVES = 4
};

typedef struct {
    const char *name;
    uint32_t bytes;
    /* The rest is for operands. */
    occplan_dtype sums, result; /* by default */
    bool half_sums;             /* fp16 will do too */
    occplan_rate rate;
    uint64_t needs;      /* occplan_feature */
    const char *refusal; /* for a chip without that */
} matmul_type;

/* By occplan_dtype; NULL past the last. */
const matmul_type *occplan_matmul_type(uint32_t dtype);

/* As the flags spell them; NULL past the last. */
const char *occplan_layout_name(uint32_t layout);
const char *occplan_loads_name(uint32_t loads);
const char *occplan_cache_name(uint32_t cache);

typedef struct matmul_style matmul_style;

/* A checked problem with its defaults filled in, on one GPU. */
typedef struct {
    occplan_matmul matmul;
    const occplan_gpu *gpu;
    const occplan_arch *arch;
    const matmul_style *style;
    const matmul_type *type; /* of the operands */
    uint32_t in_bytes, sum_bytes, out_bytes;
    uint32_t b_bytes;              /* as B is stored */
    bool mixed;                    /* B is converted to A's type after loading */
    bool a_along_k, b_along_k;     /* neighbours in memory are neighbours in K */
    bool tma;                      /* the loads ask for it, and the chip has it */
    bool a_unaligned, b_unaligned; /* so it is loaded one element at a time */
    const char *refusal;           /* why no config can do it; else NULL */
} matmul_problem;

#define CHIP_HAS(problem, feature) (((problem)->arch->features & OCCPLAN_FEATURE_##feature) != 0)

typedef enum {
    UNIT_CORES,
    UNIT_MMA,
    UNIT_WGMMA,
    UNIT_TCGEN05
} matmul_unit;

/* How an operand's tile gets into the form that the tensor cores read. */
typedef enum {
    ROUTE_DIRECT,    /* copied into shared memory as it is, ahead of its step */
    ROUTE_SCATTERED, /* likewise, but one element at a time, which transposes it */
    ROUTE_REWRITTEN, /* likewise, and then through registers into a second buffer */
    ROUTE_UNBUFFERED /* through registers, in the step that needs it */
} matmul_route;

typedef struct {
    occplan_matmul_config config; /* with the defaults filled in */
    const char *refusal;          /* why the tile cannot be built; else NULL */
    const char *no_tensor_cores;  /* why the style leaves them unused; else NULL */
    matmul_unit unit;
    matmul_route a_route, b_route;
    bool tma;                  /* copies the operands */
    bool serial_wgmma;         /* each is waited for, so none overlaps the copies */
    bool widened;              /* fp8 is multiplied as fp16 */
    uint32_t warps_m, warps_n; /* how the warps that multiply divide the tile */
    uint32_t buffers; /* of operand tiles, counting the one in use; 1: no pipeline for either */
    uint64_t smem_operands, smem_epilogue, smem_barriers;
    uint64_t smem;
    uint64_t certain_smem; /* that no compiler's choice would lower */
    bool smem_is_shared, smem_estimated, shallow_mma;
    uint32_t tmem_columns;
    uint32_t regs;
    double missing_regs; /* that the compiler would like beyond those, as a share of them */
    occplan_spill_risk spill_risk;
} matmul_kernel;

#define NO_FULL_FP32 "Tensor cores have no full fp32 product; use tf32."

/* One way of writing a matmul. Each is a file in styles/. */
struct matmul_style {
    const char *name;
    /* Fills in the config's defaults and what the kernel needs. */
    void (*derive)(const matmul_problem *problem, matmul_kernel *kernel);
    /* Why it cannot do these types on this chip; else NULL. May itself be NULL. */
    const char *(*refuse)(const matmul_problem *problem);
    /* The usual configs. Sides and warps double, and stages count up; 0 is the style's own. */
    struct {
        uint32_t least_m, least_warps, most_warps, least_stages, most_stages, skew;
    } usual;
    uint32_t fewest_stages;
    bool takes_skew;
    bool takes_any_type;    /* one that the tensor cores lack is widened, or goes to the cores */
    bool sets_certain_smem; /* in `derive`, because a compiler has choices to make */
    bool fitted;            /* the time model was fitted on it */
};

/* By occplan_matmul_style; NULL past the last. */
const matmul_style *occplan_matmul_style_at(uint32_t style);

occplan_status occplan_read_matmul(const occplan_gpu *gpu, const occplan_matmul *given,
                                   matmul_problem *problem, occplan_error *error);
occplan_status occplan_check_matmul_config(const occplan_matmul_config *config,
                                           occplan_error *error);

/* `config` has been checked. */
void occplan_derive_kernel(const matmul_problem *problem, const occplan_matmul_config *config,
                           matmul_kernel *kernel);

/* Shares the tile among the warps so that each one's part is as square as can be. */
void occplan_spread_warps(matmul_kernel *kernel);

/* From the registers that the sums take, and those that the compiler would like in all. */
void occplan_estimate_registers(const matmul_problem *problem, matmul_kernel *kernel, double sums,
                                double wanted);

/* Without a grid. */
occplan_launch occplan_matmul_launch(const matmul_kernel *kernel);

/* Counts a few configs that can launch, the nearest first. `config` has its defaults. */
size_t occplan_nearest_configs(const matmul_problem *problem, const occplan_matmul_config *config,
                               occplan_matmul_config nearest[MOST_ALTERNATIVES]);

/* The base-2 logarithm, rounded down; 0 for 0. */
static inline int doublings(uint32_t value)
{
    return 31 - __builtin_clz(value | 1);
}

static inline bool has_usual_result_size(const matmul_problem *problem)
{
    return problem->out_bytes == occplan_matmul_type(problem->type->result)->bytes;
}

static inline uint64_t a_tile_bytes(const matmul_problem *problem,
                                    const occplan_matmul_config *config)
{
    return (uint64_t)config->block_m * config->block_k * problem->in_bytes;
}

static inline uint64_t b_tile_bytes(const matmul_problem *problem,
                                    const occplan_matmul_config *config)
{
    return (uint64_t)config->block_n * config->block_k * problem->b_bytes;
}

static inline uint64_t operand_bytes(const matmul_problem *problem,
                                     const occplan_matmul_config *config)
{
    return a_tile_bytes(problem, config) + b_tile_bytes(problem, config);
}

static inline double sums_per_thread(const matmul_problem *problem,
                                     const occplan_matmul_config *config, uint32_t warps)
{
    return (double)config->block_m * config->block_n * problem->sum_bytes / 4 / (warps * WARP_SIZE);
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

/* Each part of a split K counts. */
static inline uint64_t tile_count(const matmul_problem *problem,
                                  const occplan_matmul_config *config)
{
    return capped_product(
        capped_product(tiles_down(problem, config), tiles_across(problem, config)),
        config->split_k);
}

/* A persistent kernel launches one block for each SM, however many would fit. */
static inline uint64_t blocks_at_once(const matmul_problem *problem, uint64_t would_fit)
{
    return problem->matmul.persistent ? MIN(would_fit, problem->gpu->info.sms) : would_fit;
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

/* Why a config cannot be built at all, whatever its plan says; else NULL. */
const occplan_finding *occplan_matmul_refusal(const occplan_matmul_plan *plan);

/* Why the times of these configs are in doubt, or NULL. */
const char *occplan_configs_caveat(const occplan_gpu *gpu, const occplan_matmul *matmul,
                                   const occplan_matmul_config *configs, size_t count);

static const char *const spill_risk_names[] = {"unlikely", "possible", "likely"};

#endif
