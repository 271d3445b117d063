/* Which tensor instruction a kernel gets. Shapes and first targets are from the PTX ISA. */
#include "matmul/matmul.h"

const char *occplan_matmul_type_refusal(const matmul_problem *problem)
{
    static const struct {
        uint32_t first_sm;
        const char *refusal;
    } types[] = {
        [OCCPLAN_FP16] = {70,
                          "This chip has no tensor cores; they came with compute capability 7.0."},
        [OCCPLAN_BF16] = {80, "Tensor cores take bf16 only from compute capability 8.0 on."},
        [OCCPLAN_TF32] = {80, "Tensor cores take tf32 only from compute capability 8.0 on."},
        [OCCPLAN_FP32] = {0, NULL},
        [OCCPLAN_FP8] = {89, "Tensor cores take fp8 only from compute capability 8.9 on."},
        [OCCPLAN_INT8] = {72, "Tensor cores take int8 only from compute capability 7.2 on."}};
    const occplan_matmul *matmul = &problem->matmul;
    bool halves = matmul->dtype == OCCPLAN_FP16 || matmul->dtype == OCCPLAN_FP8;
    if (problem->sm < types[matmul->dtype].first_sm)
        return types[matmul->dtype].refusal;
    if (matmul->accumulate != (matmul->dtype == OCCPLAN_INT8 ? OCCPLAN_INT32 : OCCPLAN_FP32) &&
        !(halves && matmul->accumulate == OCCPLAN_FP16))
        return "Tensor cores sum int8 in int32, fp16 and fp8 in fp16 or fp32, and the other types "
               "in fp32.";
    if (matmul->dtype == OCCPLAN_FP32 &&
        (matmul->style == OCCPLAN_STYLE_WMMA || matmul->style == OCCPLAN_STYLE_CUTLASS3))
        return "Tensor cores have no full fp32 product; use tf32.";
    if (matmul->style == OCCPLAN_STYLE_WMMA && matmul->dtype == OCCPLAN_FP8)
        return "wmma has no fp8 fragments.";
    if (matmul->style == OCCPLAN_STYLE_CUTLASS3 && problem->sm != 90)
        return "The style cutlass3 describes kernels built on wgmma, which only compute capability "
               "9.0 has.";
    return NULL;
}

static matmul_instruction warp_instruction(const matmul_problem *problem, uint32_t depth)
{
    bool integer = problem->matmul.dtype == OCCPLAN_INT8;
    const char *name =
        integer ? "IMMA"
        : problem->matmul.dtype == OCCPLAN_FP8 && (problem->sm == 89 || problem->sm >= 120)
            ? "QMMA"
            : "HMMA";
    if (problem->sm < 80 && integer)
        return (matmul_instruction){name, 8, 8, 16, 1, ""};
    if (problem->sm < 75)
        return (matmul_instruction){
            name,
            16,
            16,
            4,
            problem->sum_bytes,
            problem->sum_bytes == 2
                ? ": a warp does four 8x8x4 products in 2 steps (4 with fp32 sums)"
                : ": a warp does four 8x8x4 products in 4 steps (2 with fp16 sums)"};
    /* wmma's fragments for tf32 and int8 are built from the shallower shape, and fp8 without an
     * instruction of its own is widened to fp16. */
    bool shallow = problem->sm < 80 ||
                   (problem->matmul.style == OCCPLAN_STYLE_WMMA && problem->in_bytes != 2) ||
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
        return warp_instruction(problem, depth);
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
