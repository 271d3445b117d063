/* Ordering many configs, and the configs that are usually worth ordering. */
#include "matmul/timing.h"

#include <occplan/fit.h>
#include <stdlib.h>

enum {
    AT_ONCE = 32
};

static bool is_impossible(const matmul_problem *problem, const matmul_kernel *kernel)
{
    return kernel->refusal || (problem->refusal && !problem->style->takes_any_type) ||
           kernel->certain_smem > problem->arch->smem_per_block_optin ||
           kernel->config.num_warps * WARP_SIZE > problem->arch->max_threads_per_block ||
           (kernel->tmem_columns > problem->arch->tmem_columns && kernel->certain_smem);
}

typedef struct {
    matmul_kernel kernel;
    uint32_t per_sm;
    double capacity; /* 0 if it cannot launch */
    matmul_step step;
    matmul_traffic traffic;
} candidate;

static void count_blocks(const matmul_problem *problem, candidate *c)
{
    const matmul_kernel *kernel = &c->kernel;
    c->per_sm = occplan_fit_one(problem->gpu, kernel->config.num_warps * WARP_SIZE, kernel->regs,
                                kernel->smem, 1, OCCPLAN_NO_CARVEOUT)
                    .blocks_per_sm;
    uint64_t capacity = (uint64_t)c->per_sm * problem->gpu->info.sms;
    if (kernel->tmem_columns || kernel->config.cluster_m * kernel->config.cluster_n > 1) {
        occplan_launch launch = occplan_matmul_launch(kernel);
        occplan_residency residency = occplan_residency_of(&problem->gpu->info, &launch);
        c->per_sm = residency.blocks_per_sm;
        capacity = residency.concurrent_blocks;
    }
    c->capacity =
        kernel->refusal || problem->refusal ? 0 : (double)blocks_at_once(problem, capacity);
}

/* One config is a long chain of divisions and roots. A stage at a time, the processor works on
 * several at once. */
static void judge(const matmul_clock *clock, const occplan_matmul_config *configs, size_t first,
                  size_t count, occplan_matmul_rank *ranks)
{
    const matmul_problem *problem = clock->problem;
    candidate all[AT_ONCE];
    for (size_t i = 0; i < count; i++)
        occplan_derive_kernel(problem, &configs[first + i], &all[i].kernel);
    for (candidate *c = all; c < all + count; c++)
        count_blocks(problem, c);
    for (candidate *c = all; c < all + count; c++)
        if (c->capacity > 0)
            c->step = occplan_matmul_step(clock, &c->kernel);
    for (candidate *c = all; c < all + count; c++)
        if (c->capacity > 0)
            c->traffic = occplan_matmul_traffic(clock, &c->kernel, c->capacity);
    for (size_t i = 0; i < count; i++) {
        const candidate *c = &all[i];
        bool launchable = c->capacity > 0;
        ranks[first + i] = (occplan_matmul_rank){
            (uint32_t)(first + i),
            launchable,
            is_impossible(problem, &c->kernel),
            (uint8_t)c->kernel.spill_risk,
            launchable ? (uint8_t)c->per_sm : 0,
            c->kernel.smem,
            launchable ? occplan_matmul_time(clock, &c->kernel, &c->step, &c->traffic, c->capacity)
                       : 0};
    }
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

/* By their upper halves, a byte at a time, which is several times as fast as qsort. */
static void sort_keys(uint64_t *keys, size_t count)
{
    g_autofree uint64_t *spare = g_new(uint64_t, count);
    uint64_t *from = keys, *to = spare;
    for (int shift = 32; shift < 64; shift += 8) {
        size_t places[257] = {0};
        for (size_t i = 0; i < count; i++)
            places[(uint8_t)(from[i] >> shift) + 1]++;
        for (size_t byte = 1; byte < 256; byte++)
            places[byte] += places[byte - 1];
        for (size_t i = 0; i < count; i++)
            to[places[(uint8_t)(from[i] >> shift)]++] = from[i];
        to = from;
        from = to == keys ? spare : keys;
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
    g_autofree uint64_t *keys = g_new0(uint64_t, count + 1);
    for (size_t i = 0; i < count; i++)
        TRY_AT(occplan_check_matmul_config(&configs[i], error), error, "configs[%zu]", i);
    for (size_t first = 0; first < count; first += AT_ONCE)
        judge(&clock, configs, first, MIN(count - first, AT_ONCE), unsorted);
    for (size_t i = 0; i < count; i++)
        keys[i] = (uint64_t)sort_key(&unsorted[i]) << 32 | i;
    sort_keys(keys, count);
    for (size_t i = 0; i < count; i++)
        ranks[i] = unsorted[(uint32_t)keys[i]];
    occplan_vary_shortlist(constants, configs, ranks, count);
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
    const matmul_style *style = matmul && matmul->size >= SIZE_THROUGH(occplan_matmul, unaligned)
                                    ? occplan_matmul_style_at(matmul->style)
                                    : NULL;
    if (!style)
        return 0;
    /* K tiles are 64 to 256 B deep, whatever the type. */
    const matmul_type *type = occplan_matmul_type(matmul->dtype);
    uint32_t least_k = 64 / (type && type->bytes ? type->bytes : 2);
    size_t count = 0;
    for (uint32_t m = style->usual.least_m; m <= 256; m *= 2)
        for (uint32_t n = 32; n <= 256; n *= 2)
            for (uint32_t k = least_k; k <= 4 * least_k; k *= 2)
                for (uint32_t warps = style->usual.least_warps; warps <= style->usual.most_warps;
                     warps += MAX(warps, 1))
                    for (uint32_t stages = style->usual.least_stages;
                         stages <= style->usual.most_stages; stages++, count++)
                        if (configs && count < capacity)
                            configs[count] = (occplan_matmul_config){.block_m = m,
                                                                     .block_n = n,
                                                                     .block_k = k,
                                                                     .num_warps = warps,
                                                                     .num_stages = stages,
                                                                     .skew = style->usual.skew};
    return count;
}
