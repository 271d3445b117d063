/* Which tensor instruction a kernel gets. The shapes are from the PTX ISA. */
#include "matmul/matmul.h"

static matmul_instruction warp_instruction(const matmul_problem *problem,
                                           const matmul_kernel *kernel, uint32_t depth)
{
    bool integer = problem->matmul.dtype == OCCPLAN_INT8;
    const char *name = integer ? "IMMA"
                       : problem->matmul.dtype == OCCPLAN_FP8 && CHIP_HAS(problem, MMA_FP8)
                           ? "QMMA"
                           : "HMMA";
    if (!CHIP_HAS(problem, MMA_K16) && integer)
        return (matmul_instruction){name, 8, 8, 16, 1, ""};
    if (!CHIP_HAS(problem, MMA_K8))
        return (matmul_instruction){
            name,
            16,
            16,
            4,
            problem->sum_bytes,
            problem->sum_bytes == 2
                ? ": a warp does four 8x8x4 products in 2 steps (4 with fp32 sums)"
                : ": a warp does four 8x8x4 products in 4 steps (2 with fp16 sums)"};
    /* fp8 without an instruction of its own is widened to fp16. */
    bool shallow = !CHIP_HAS(problem, MMA_K16) || kernel->shallow_mma ||
                   (problem->matmul.dtype == OCCPLAN_FP8 && *name == 'H');
    return (matmul_instruction){name, 16, 8, shallow ? depth / 2 : depth, 1, ""};
}

matmul_instruction occplan_matmul_instruction(const matmul_problem *problem,
                                              const matmul_kernel *kernel)
{
    uint32_t depth = 32 / problem->in_bytes;
    uint32_t width = CLAMP(kernel->config.block_n / kernel->warps_n, 8, 256);
    switch (kernel->unit) {
    case UNIT_MMA:
        return warp_instruction(problem, kernel, depth);
    case UNIT_WGMMA:
        return (matmul_instruction){"wgmma", 64, width,
                                    depth,   4,  ": each of the 4 warps of a group issues it"};
    case UNIT_TCGEN05:
        return (matmul_instruction){"tcgen05.mma",
                                    MIN(kernel->config.block_m, 128),
                                    CLAMP(kernel->config.block_n, 8, 256),
                                    depth,
                                    1,
                                    ""};
    default:
        return (matmul_instruction){NULL, 1, 1, 1, 0, ""};
    }
}
