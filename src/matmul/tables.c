/* The styles and the types. */
#include "matmul/matmul.h"

extern const matmul_style occplan_style_triton, occplan_style_wmma, occplan_style_cutlass2,
    occplan_style_cutlass3;

static const matmul_style *const styles[] = {
    [OCCPLAN_STYLE_TRITON] = &occplan_style_triton,
    [OCCPLAN_STYLE_WMMA] = &occplan_style_wmma,
    [OCCPLAN_STYLE_CUTLASS2] = &occplan_style_cutlass2,
    [OCCPLAN_STYLE_CUTLASS3] = &occplan_style_cutlass3,
};

static const matmul_type types[] = {
    [OCCPLAN_DTYPE_DEFAULT] = {.name = "default"},
    [OCCPLAN_FP16] = {"fp16", 2, OCCPLAN_FP32, OCCPLAN_FP16, true, OCCPLAN_RATE_TENSOR_FP16_ACC32,
                      OCCPLAN_FEATURE_TENSOR_FP16,
                      "This chip has no tensor cores; they came with compute capability 7.0."},
    [OCCPLAN_BF16] = {"bf16", 2, OCCPLAN_FP32, OCCPLAN_BF16, false, OCCPLAN_RATE_TENSOR_FP16_ACC32,
                      OCCPLAN_FEATURE_TENSOR_BF16,
                      "Tensor cores take bf16 only from compute capability 8.0 on."},
    [OCCPLAN_TF32] = {"tf32", 4, OCCPLAN_FP32, OCCPLAN_FP32, false, OCCPLAN_RATE_TENSOR_TF32,
                      OCCPLAN_FEATURE_TENSOR_TF32,
                      "Tensor cores take tf32 only from compute capability 8.0 on."},
    [OCCPLAN_FP32] = {"fp32", 4, OCCPLAN_FP32, OCCPLAN_FP32, false, OCCPLAN_RATE_FP32, 0, NULL},
    [OCCPLAN_FP8] = {"fp8", 1, OCCPLAN_FP32, OCCPLAN_FP16, true, OCCPLAN_RATE_TENSOR_FP8,
                     OCCPLAN_FEATURE_TENSOR_FP8,
                     "Tensor cores take fp8 only from compute capability 8.9 on."},
    [OCCPLAN_INT8] = {"int8", 1, OCCPLAN_INT32, OCCPLAN_INT32, false, OCCPLAN_RATE_TENSOR_INT8,
                      OCCPLAN_FEATURE_TENSOR_INT8,
                      "Tensor cores take int8 only from compute capability 7.2 on."},
    [OCCPLAN_INT32] = {.name = "int32", .bytes = 4},
};

const matmul_style *occplan_matmul_style_at(uint32_t style)
{
    return style < G_N_ELEMENTS(styles) ? styles[style] : NULL;
}

const matmul_type *occplan_matmul_type(uint32_t dtype)
{
    return dtype < G_N_ELEMENTS(types) ? &types[dtype] : NULL;
}

const char *occplan_matmul_style_name(occplan_matmul_style style)
{
    return occplan_matmul_style_at(style) ? styles[style]->name : NULL;
}

const char *occplan_dtype_name(occplan_dtype dtype)
{
    return dtype && occplan_matmul_type(dtype) ? types[dtype].name : NULL;
}

const char *occplan_layout_name(uint32_t layout)
{
    static const char *const names[] = {"rr", "rc", "cr", "cc"};
    return layout < G_N_ELEMENTS(names) ? names[layout] : NULL;
}

const char *occplan_loads_name(uint32_t loads)
{
    return loads == OCCPLAN_LOADS_POINTER ? "pointer" : loads == OCCPLAN_LOADS_TMA ? "tma" : NULL;
}

const char *occplan_cache_name(uint32_t cache)
{
    return cache == OCCPLAN_CACHE_WARM ? "warm" : cache == OCCPLAN_CACHE_COLD ? "cold" : NULL;
}

const char *occplan_matmul_type_refusal(const matmul_problem *problem)
{
    const matmul_type *type = problem->type;
    uint32_t sums = problem->matmul.accumulate;
    if (type->needs & ~problem->arch->features && !problem->style->takes_any_type)
        return type->refusal;
    if (sums != type->sums && !(type->half_sums && sums == OCCPLAN_FP16))
        return "Tensor cores sum int8 in int32, fp16 and fp8 in fp16 or fp32, and the other types "
               "in fp32.";
    return problem->style->refuse ? problem->style->refuse(problem) : NULL;
}
