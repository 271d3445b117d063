/* Problems and configs, as callers hand them in. */
#include "matmul/matmul.h"

static occplan_status fill_in_types(occplan_matmul *matmul, occplan_error *error)
{
    matmul->dtype = matmul->dtype ? matmul->dtype : OCCPLAN_FP16;
    const matmul_type *type = occplan_matmul_type(matmul->dtype);
    if (!type || !type->sums || !occplan_matmul_type(matmul->accumulate) ||
        !occplan_matmul_type(matmul->out_dtype))
        return BAD_INPUT(error, "dtype: the operands are fp16, bf16, tf32, fp32, fp8 or int8");
    matmul->b_dtype = matmul->b_dtype ? matmul->b_dtype : matmul->dtype;
    if (!occplan_matmul_type(matmul->b_dtype) || !occplan_matmul_type(matmul->b_dtype)->sums)
        return BAD_INPUT(error, "b_dtype: B is fp16, bf16, tf32, fp32, fp8 or int8");
    matmul->accumulate = matmul->accumulate ? matmul->accumulate : type->sums;
    matmul->out_dtype = matmul->out_dtype ? matmul->out_dtype : type->result;
    return OCCPLAN_OK;
}

static void find_unaligned(matmul_problem *problem)
{
    const occplan_matmul *matmul = &problem->matmul;
    if (problem->tma || !(matmul->unaligned || matmul->loads))
        return;
    bool a_odd = (problem->a_along_k ? matmul->k : matmul->m) % 16;
    bool b_odd = (problem->b_along_k ? matmul->k : matmul->n) % 16;
    /* Both, unless the shape blames one. Without TMA a descriptor becomes pointers, whose
     * alignment the compiler does not know. */
    problem->a_unaligned = a_odd || !b_odd || matmul->loads;
    problem->b_unaligned = b_odd || !a_odd || matmul->loads;
}

occplan_status occplan_read_matmul(const occplan_gpu *gpu, const occplan_matmul *given,
                                   matmul_problem *problem, occplan_error *error)
{
    if (!gpu)
        return BAD_INPUT(error, "the GPU is NULL");
    occplan_matmul matmul = OCCPLAN_MATMUL_INIT;
    TRY(occplan_read_sized(&matmul, sizeof matmul, SIZE_THROUGH(occplan_matmul, unaligned), given,
                           "occplan_matmul", error));
    if (!occplan_matmul_style_name(matmul.style) || matmul.schedule > OCCPLAN_PINGPONG)
        return BAD_INPUT(error, "the style or the schedule is unknown");
    if (!occplan_layout_name(matmul.layout) || !occplan_loads_name(matmul.loads) ||
        !occplan_cache_name(matmul.cache))
        return BAD_INPUT(error,
                         "the layout, the kind of loads or the state of the cache is unknown");
    if ((matmul.m || matmul.n || matmul.k) && !(matmul.m && matmul.n && matmul.k))
        return BAD_INPUT(error, "shape: needs all of M, N and K");
    if (capped_product((uint64_t)matmul.m * matmul.n, matmul.k) == OCCPLAN_HUGE)
        return BAD_INPUT(error, "shape: M x N x K is past the limit of 2^55");
    TRY(fill_in_types(&matmul, error));
    const matmul_type *type = occplan_matmul_type(matmul.dtype);
    uint32_t b_bytes = occplan_matmul_type(matmul.b_dtype)->bytes;
    *problem = (matmul_problem){
        .matmul = matmul,
        .gpu = gpu,
        .arch = &gpu->arch,
        .style = occplan_matmul_style_at(matmul.style),
        .type = type,
        .in_bytes = type->bytes,
        .sum_bytes = occplan_matmul_type(matmul.accumulate)->bytes,
        .out_bytes = occplan_matmul_type(matmul.out_dtype)->bytes,
        .b_bytes = b_bytes,
        /* tf32 and fp32 are stored alike. */
        .mixed = matmul.b_dtype != matmul.dtype && MIN(type->bytes, b_bytes) < 4,
        .a_along_k = matmul.layout == OCCPLAN_LAYOUT_RR || matmul.layout == OCCPLAN_LAYOUT_RC,
        .b_along_k = matmul.layout == OCCPLAN_LAYOUT_RC || matmul.layout == OCCPLAN_LAYOUT_CC,
        .tma = matmul.loads == OCCPLAN_LOADS_TMA && (gpu->arch.features & OCCPLAN_FEATURE_TMA)};
    find_unaligned(problem);
    problem->refusal = occplan_matmul_type_refusal(problem);
    return OCCPLAN_OK;
}

occplan_status occplan_check_matmul_config(const occplan_matmul_config *config,
                                           occplan_error *error)
{
    if (!config)
        return BAD_INPUT(error, "the config is NULL");
    if (config->block_m - 1 >= MATMUL_LONGEST_SIDE || config->block_n - 1 >= MATMUL_LONGEST_SIDE ||
        config->block_k - 1 >= MATMUL_LONGEST_SIDE)
        return BAD_INPUT(error, "tile: each of M, N and K must be from 1 to %d",
                         MATMUL_LONGEST_SIDE);
    if (MAX(MAX(config->num_warps, config->num_stages), MAX(config->skew, config->split_k)) >
            MATMUL_MOST_SMALL ||
        MAX(config->cluster_m, config->cluster_n) > MATMUL_MOST_SMALL)
        return BAD_INPUT(error, "warps, stages, skew, split_k and cluster must be at most %d",
                         MATMUL_MOST_SMALL);
    for (size_t i = 0; i < G_N_ELEMENTS(config->reserved); i++)
        if (config->reserved[i])
            return BAD_INPUT(error, "reserved: must be 0; is the library older than the program?");
    return OCCPLAN_OK;
}
