/* The C calls beside NVIDIA's cuda_occupancy.h, on the same random launches: library [GPU...] */
#include "../core/nvidia_header.h"

#include "autoptr.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

enum {
    COUNT = 10000,
    ROUNDS = 300
};

static _Alignas(64) uint32_t threads[COUNT], regs[COUNT], smem[COUNT], barriers[COUNT],
    blocks[COUNT], limiters[COUNT];
static _Alignas(64) int32_t carveout[COUNT];
static occplan_matmul_config configs[COUNT];
static occplan_matmul_rank ranks[COUNT];

typedef enum {
    THREE_ARRAYS,
    NO_HINTS,
    HINTS
} input_kind;

static input_kind inputs;

/* Inlined, so that the header too gains from what is constant. */
static inline __attribute__((always_inline)) void header_loop(const occplan_gpu *gpu,
                                                              bool all_arrays)
{
    cudaOccDeviceProp device = nvidia_device(occplan_gpu_describe(gpu)->arch);
    for (size_t i = 0; i < COUNT; i++) {
        cudaOccFuncAttributes kernel =
            nvidia_kernel(regs[i], 0, smem[i], all_arrays ? barriers[i] : 1, true);
        cudaOccDeviceState hint = {CACHE_PREFER_NONE, all_arrays ? carveout[i] : -1};
        cudaOccResult result = {0};
        cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &hint, (int)threads[i],
                                                smem[i]);
        blocks[i] = (uint32_t)result.activeBlocksPerMultiprocessor;
        limiters[i] = result.limitingFactors;
    }
    /* Nothing reads the results, so the compiler is told that something might. */
    __asm__ volatile("" : : "r"(blocks), "r"(limiters) : "memory");
}

static void with_header(const occplan_gpu *gpu, G_GNUC_UNUSED uint32_t path)
{
    if (inputs == THREE_ARRAYS)
        header_loop(gpu, false);
    else
        header_loop(gpu, true);
}

static void one_by_one(const occplan_gpu *gpu, G_GNUC_UNUSED uint32_t path)
{
    for (size_t i = 0; i < COUNT; i++) {
        occplan_fit fit =
            occplan_fit_one(gpu, threads[i], regs[i], smem[i], barriers[i], carveout[i]);
        blocks[i] = fit.blocks_per_sm;
        limiters[i] = fit.limiters;
    }
}

static void as_batch(const occplan_gpu *gpu, uint32_t path)
{
    occplan_batch batch = {sizeof batch, path,     COUNT,    threads, regs,
                           smem,         barriers, carveout, blocks,  limiters};
    if (inputs == THREE_ARRAYS) {
        batch.barriers = NULL;
        batch.carveout = NULL;
    }
    if (occplan_fit_batch(gpu, &batch, NULL) != OCCPLAN_OK)
        g_error("the batch was refused");
}

static void ranking(const occplan_gpu *gpu, G_GNUC_UNUSED uint32_t path)
{
    occplan_matmul matmul = {.size = sizeof matmul, .m = 4096, .n = 11008, .k = 4096};
    if (occplan_rank_matmul(gpu, &matmul, configs, COUNT, ranks, NULL) != OCCPLAN_OK)
        g_error("the ranking was refused");
}

static void draw_inputs(const occplan_gpu *gpu, uint32_t seed)
{
    const occplan_arch *arch = occplan_gpu_describe(gpu)->arch;
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (size_t i = 0; i < COUNT; i++) {
        threads[i] = 1 + g_rand_int(random) % 1024;
        regs[i] = 16 + g_rand_int(random) % 112;
        smem[i] = g_rand_int(random) % arch->smem_per_block_optin >> g_rand_int(random) % 4;
        barriers[i] = inputs == THREE_ARRAYS ? 1 : g_rand_int(random) % 17;
        carveout[i] =
            g_rand_boolean(random) || inputs != HINTS ? -1 : g_rand_int_range(random, 0, 101);
    }
}

static void draw_configs(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    occplan_matmul_config usual[480];
    occplan_matmul_candidates(&(occplan_matmul)OCCPLAN_MATMUL_INIT, usual, G_N_ELEMENTS(usual));
    for (size_t i = 0; i < COUNT; i++)
        configs[i] = usual[g_rand_int(random) % G_N_ELEMENTS(usual)];
}

typedef struct {
    const char *name;
    void (*run)(const occplan_gpu *, uint32_t);
    uint32_t path;
} way;

static const way ways[] = {{"cuda_occupancy.h", with_header, OCCPLAN_PATH_BEST},
                           {"occplan_fit_one", one_by_one, OCCPLAN_PATH_BEST},
                           {"portable", as_batch, OCCPLAN_PATH_PORTABLE},
                           {"AVX2", as_batch, OCCPLAN_PATH_AVX2},
                           {"AVX-512", as_batch, OCCPLAN_PATH_AVX512},
                           {"NEON", as_batch, OCCPLAN_PATH_NEON}};

/* For each launch, in the fastest round. A processor can learn the branches of launches that come
 * again, so they are timed both ways. */
static double nanoseconds(const way *how, const occplan_gpu *gpu, bool new_each_round)
{
    double best = G_MAXDOUBLE;
    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct timespec start;
        struct timespec end;
        if (new_each_round || round == 0)
            draw_inputs(gpu, round);
        clock_gettime(CLOCK_MONOTONIC, &start);
        how->run(gpu, how->path);
        clock_gettime(CLOCK_MONOTONIC, &end);
        best = MIN(best, 1e9 * (double)(end.tv_sec - start.tv_sec) +
                             (double)(end.tv_nsec - start.tv_nsec));
    }
    return best / COUNT;
}

static void compare(const occplan_gpu *gpu)
{
    static const char *const titles[] = {"threads, registers and shared memory", "with barriers",
                                         "with barriers, and half with a carve-out hint"};
    printf("%s, %s\n%36s%20s\n", occplan_gpu_describe(gpu)->id, titles[inputs], "new launches",
           "the same again");
    double header[2] = {0};
    for (const way *how = ways; how < ways + G_N_ELEMENTS(ways); how++) {
        if (!occplan_batch_path_available(how->path))
            continue;
        printf("  %-16s", how->name);
        for (int again = 0; again < 2; again++) {
            double each = nanoseconds(how, gpu, !again);
            header[again] = how == ways ? each : header[again];
            printf(" %7.2f ns %6.1fx", each, header[again] / each);
        }
        printf("\n");
    }
}

/* For an instruction count, which is the difference between two runs of this. */
static int run_untimed(const char *name, const char *kind, const char *rounds)
{
    g_autoptr(occplan_gpu) gpu = NULL;
    const way *how = ways;
    while (strcmp(how->name, name) != 0)
        if (++how == ways + G_N_ELEMENTS(ways))
            return 2;
    if (occplan_gpu_find(NULL, "h100", &gpu, NULL) != OCCPLAN_OK)
        return 2;
    inputs = g_str_equal(kind, "hints") ? HINTS : THREE_ARRAYS;
    draw_inputs(gpu, 0);
    for (uint64_t left = g_ascii_strtoull(rounds, NULL, 10); left > 0; left--)
        how->run(gpu, how->path);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 5 && g_str_equal(argv[1], "--untimed"))
        return run_untimed(argv[2], argv[3], argv[4]);
    draw_configs();
    for (int i = 1; i < argc; i++) {
        g_autoptr(occplan_gpu) gpu = NULL;
        if (occplan_gpu_find(NULL, argv[i], &gpu, NULL) != OCCPLAN_OK)
            return 2;
        for (inputs = THREE_ARRAYS; inputs <= HINTS; inputs++)
            compare(gpu);
        printf("%s, ranking %d matmul configs: %.2f ms\n", argv[i], COUNT,
               nanoseconds(&(way){.run = ranking}, gpu, false) * COUNT / 1e6);
    }
    return 0;
}
