/* Ordering many configs, and the configs that are usually worth ordering. */
#include "matmul/timing.h"

#include <occplan/fit.h>

static bool is_impossible(const matmul_problem *problem, const matmul_kernel *kernel)
{
    /* Triton falls back to ordinary cores for a type that the tensor cores lack. */
    return kernel->refusal || (problem->refusal && problem->matmul.style != OCCPLAN_STYLE_TRITON) ||
           kernel->certain_smem > problem->arch->smem_per_block_optin ||
           kernel->config.num_warps * WARP_SIZE > problem->arch->max_threads_per_block ||
           (kernel->tmem_columns > problem->arch->tmem_columns && kernel->certain_smem);
}

static occplan_matmul_rank judge(const matmul_clock *clock, const occplan_matmul_config *config,
                                 uint32_t index)
{
    const matmul_problem *problem = clock->problem;
    matmul_kernel kernel;
    occplan_derive_kernel(problem, config, &kernel);
    uint32_t per_sm = occplan_fit_one(problem->gpu, kernel.config.num_warps * WARP_SIZE,
                                      kernel.regs, kernel.smem, 1, OCCPLAN_NO_CARVEOUT)
                          .blocks_per_sm;
    uint64_t capacity = (uint64_t)per_sm * problem->gpu->info.sms;
    if (kernel.tmem_columns || kernel.config.cluster_m * kernel.config.cluster_n > 1) {
        occplan_launch launch = occplan_matmul_launch(&kernel);
        occplan_residency residency = occplan_residency_of(&problem->gpu->info, &launch);
        per_sm = residency.blocks_per_sm;
        capacity = residency.concurrent_blocks;
    }
    bool launchable = capacity && !kernel.refusal && !problem->refusal;
    return (occplan_matmul_rank){
        index,
        launchable,
        is_impossible(problem, &kernel),
        (uint8_t)kernel.spill_risk,
        launchable ? (uint8_t)per_sm : 0,
        kernel.smem,
        launchable ? occplan_matmul_microseconds(clock, &kernel, (double)capacity) : 0};
}

/* Positive floats are in the order of their bits. Those that cannot launch come last, the least
 * hopeless first. */
static uint32_t sort_key(const occplan_matmul_rank *rank)
{
    float time = (float)rank->microseconds;
    uint32_t bits = 0;
    memcpy(&bits, &time, sizeof bits);
    return rank->launchable ? bits
                            : 1U << 31 | (uint32_t)rank->impossible << 30 |
                                  (uint32_t)MIN(rank->smem, (1U << 30) - 1);
}

/* A stable radix sort of the high halves: qsort would take longer than the model. Leaves the
 * result in `keys`. */
static void sort_keys(uint64_t *keys, uint64_t *spare, size_t count)
{
    for (int shift = 32; shift < 64; shift += 8) {
        size_t starts[257] = {0};
        for (size_t i = 0; i < count; i++)
            starts[(keys[i] >> shift & 0xff) + 1]++;
        for (size_t digit = 1; digit < 256; digit++)
            starts[digit] += starts[digit - 1];
        for (size_t i = 0; i < count; i++)
            spare[starts[keys[i] >> shift & 0xff]++] = keys[i];
        uint64_t *sorted = spare;
        spare = keys;
        keys = sorted;
    }
}

occplan_status occplan_rank_with(const matmul_constants *constants, const occplan_gpu *gpu,
                                 const occplan_matmul *matmul, const occplan_matmul_config *configs,
                                 size_t count, occplan_matmul_rank *ranks, occplan_error *error)
{
    matmul_problem problem;
    TRY(occplan_read_matmul(gpu, matmul, &problem, error));
    if (!problem.matmul.m)
        return BAD_INPUT(error, "shape: is needed to rank configs");
    if (!gpu->info.sms)
        return BAD_INPUT(error, "%s has no SM count; to rank configs, name a GPU or give its SMs",
                         gpu->info.name);
    if (count > UINT32_MAX || (count && (!configs || !ranks)))
        return BAD_INPUT(error, "the configs or the ranks are NULL, or too many");
    matmul_clock clock = occplan_matmul_clock(&problem, constants);
    g_autofree occplan_matmul_rank *unsorted = g_new(occplan_matmul_rank, count);
    g_autofree uint64_t *keys = g_new0(uint64_t, 2 * count + 1);
    for (size_t i = 0; i < count; i++) {
        TRY_AT(occplan_check_matmul_config(&configs[i], error), error, "configs[%zu]", i);
        unsorted[i] = judge(&clock, &configs[i], (uint32_t)i);
        keys[i] = (uint64_t)sort_key(&unsorted[i]) << 32 | i;
    }
    sort_keys(keys, keys + count, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = unsorted[(uint32_t)keys[i]];
    return OCCPLAN_OK;
}

occplan_status occplan_rank_matmul(const occplan_gpu *gpu, const occplan_matmul *matmul,
                                   const occplan_matmul_config *configs, size_t count,
                                   occplan_matmul_rank *ranks, occplan_error *error)
{
    return occplan_rank_with(&occplan_matmul_constants, gpu, matmul, configs, count, ranks, error);
}

size_t occplan_matmul_candidates(const occplan_matmul *matmul, occplan_matmul_config *configs,
                                 size_t capacity)
{
    /* Sides and warps double from the least to the most; stages count up. 0 is the style's own. */
    static const struct {
        uint32_t least_m, most_warps, least_stages, most_stages, skew;
    } spaces[] = {[OCCPLAN_STYLE_TRITON] = {16, 8, 2, 5, 0},
                  [OCCPLAN_STYLE_WMMA] = {32, 8, 1, 2, 16},
                  [OCCPLAN_STYLE_CUTLASS2] = {64, 8, 2, 5, 0},
                  [OCCPLAN_STYLE_CUTLASS3] = {64, 4, 0, 0, 0}};
    if (!matmul || matmul->size < SIZE_THROUGH(occplan_matmul, unaligned) ||
        matmul->style >= G_N_ELEMENTS(spaces))
        return 0;
    size_t count = 0;
    uint32_t style = matmul->style;
    for (uint32_t m = spaces[style].least_m; m <= 256; m *= 2)
        for (uint32_t n = 32; n <= 256; n *= 2)
            for (uint32_t k = 32; k <= 128; k *= 2)
                for (uint32_t warps = 4; warps <= spaces[style].most_warps; warps *= 2)
                    for (uint32_t stages = spaces[style].least_stages;
                         stages <= spaces[style].most_stages; stages++, count++)
                        if (configs && count < capacity)
                            configs[count] = (occplan_matmul_config){
                                .block_m = m,
                                .block_n = n,
                                .block_k = k,
                                .num_warps = style == OCCPLAN_STYLE_CUTLASS3 ? 0 : warps,
                                .num_stages = stages,
                                .skew = spaces[style].skew};
    return count;
}
