/* The warp-specialised kernels of CUTLASS 3. */
#include "matmul/matmul.h"

enum {
    CUTLASS3_WARPS = 12,
    CUTLASS3_REGS = 168,
    CUTLASS3_CONSUMER_REGS = 232,
    CUTLASS3_BARRIER_BYTES = 1024
};

static const char *refuse(const matmul_problem *problem)
{
    if (problem->matmul.dtype == OCCPLAN_FP32)
        return NO_FULL_FP32;
    return CHIP_HAS(problem, WGMMA) ? NULL
                                    : "The style cutlass3 describes kernels built on wgmma, which "
                                      "only compute capability 9.0 has.";
}

/* The result leaves in pieces, through two buffers. Reading C takes up to four, and one to spare.
 */
static uint64_t epilogue_bytes(const matmul_problem *problem, const occplan_matmul_config *config,
                               uint32_t rows)
{
    uint32_t columns = MIN(32, config->block_n & -config->block_n);
    uint64_t pieces = (uint64_t)(config->block_m / rows) * (config->block_n / columns);
    uint64_t buffers = MIN(pieces, 2);
    if (!problem->matmul.no_c)
        buffers = MAX(MIN(pieces, 4), buffers + 1);
    return buffers * rows * columns * problem->out_bytes;
}

static void derive(const matmul_problem *problem, matmul_kernel *kernel)
{
    occplan_matmul_config *config = &kernel->config;
    bool pingpong = problem->matmul.schedule == OCCPLAN_PINGPONG;
    uint32_t rows = pingpong ? 64 : 128; /* that the consumer warps multiply at once */
    config->num_warps = CUTLASS3_WARPS;
    kernel->unit = UNIT_WGMMA;
    kernel->tma = true;
    kernel->warps_m = rows / 16;
    if (config->block_m % rows || config->block_n % 8 || config->block_k * problem->in_bytes % 32)
        kernel->refusal =
            pingpong ? "The pingpong schedule needs M in multiples of 64, N of 8, and K of 32 B."
                     : "The cooperative schedule needs M in multiples of 128, N of 8, and K of 32 "
                       "B; pingpong takes M of 64.";
    kernel->smem_epilogue = epilogue_bytes(problem, config, MIN(rows, config->block_m));
    kernel->smem_barriers = CUTLASS3_BARRIER_BYTES;
    uint64_t others = round_up(kernel->smem_epilogue + kernel->smem_barriers, 128);
    uint64_t room = MAX(problem->arch->smem_per_block_optin, others) - others;
    if (!config->num_stages)
        config->num_stages = (uint32_t)CLAMP(
            room / (round_up(operand_bytes(problem, config), 128) + 16), 2, MATMUL_MOST_SMALL);
    kernel->buffers = config->num_stages;
    kernel->smem_operands = config->num_stages * operand_bytes(problem, config);
    kernel->smem_is_shared = false;
    kernel->smem_estimated = problem->in_bytes != 2 || problem->out_bytes != 2;
    /* The producer warps hand their registers over to the consumers. */
    kernel->regs = config->regs ? config->regs : CUTLASS3_REGS;
    if (sums_per_thread(problem, config, kernel->warps_m) + 16 > CUTLASS3_CONSUMER_REGS)
        kernel->spill_risk = OCCPLAN_SPILL_LIKELY;
}

const matmul_style occplan_style_cutlass3 = {
    .name = "cutlass3",
    .derive = derive,
    .refuse = refuse,
    .usual = {.least_m = 64},
    .fewest_stages = 2,
};
