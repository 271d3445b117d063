/* A small autotuner's first half: which matmul configs are worth compiling?
 *
 *     cc autotune.c $(pkg-config --cflags --libs occplan) -o autotune
 *     ./autotune h100 4096x4096x4096
 */
#include <occplan/occplan.h>
#include <stdio.h>

enum {
    MOST_CONFIGS = 512,
    WORTH_COMPILING = 5
};

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s GPU MxNxK\n", argv[0]);
        return 2;
    }
    static occplan_matmul_config configs[MOST_CONFIGS];
    static occplan_matmul_rank ranks[MOST_CONFIGS];
    occplan_matmul matmul = OCCPLAN_MATMUL_INIT;
    size_t count = occplan_matmul_candidates(&matmul, configs, MOST_CONFIGS);
    count = count < MOST_CONFIGS ? count : MOST_CONFIGS;

    occplan_gpu *gpu = NULL;
    occplan_error error;
    bool failed = occplan_matmul_set(&matmul, NULL, "shape", argv[2], &error) ||
                  occplan_gpu_find(NULL, argv[1], &gpu, &error) ||
                  occplan_rank_matmul(gpu, &matmul, configs, count, ranks, &error);
    occplan_gpu_free(gpu);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    for (size_t i = 0; i < WORTH_COMPILING && ranks[i].launchable; i++) {
        const occplan_matmul_config *config = &configs[ranks[i].index];
        printf("%ux%ux%u, %u warps, %u stages: about %.0f us\n", config->block_m, config->block_n,
               config->block_k, config->num_warps, config->num_stages, ranks[i].microseconds);
    }
    return 0;
}
