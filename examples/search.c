/* Finds a CUDA kernel's fastest config from a few timings. For each config that it wants timed, it
 * runs a command with -DTHREADS=... -DITEMS=... -DUNROLL=... at its end, which prints a time or
 * fails.
 *
 *     cc search.c $(pkg-config --cflags --libs occplan) -o search
 *     ./search h100 'nvcc -arch=native --run timed.cu'
 */
#define _POSIX_C_SOURCE 200809L
#include <math.h>
#include <occplan/occplan.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    ELEMENTS = 1 << 24,
    CONFIGS = 6 * 6 * 3
};

static double time_of(const char *command, const double settings[3])
{
    char line[4096];
    snprintf(line, sizeof line, "%s -DTHREADS=%.0f -DITEMS=%.0f -DUNROLL=%.0f", command,
             settings[0], settings[1], settings[2]);
    FILE *output = popen(line, "r"); /* NOLINT(cert-env33-c) */
    double time = output && fgets(line, sizeof line, output) ? strtod(line, NULL) : 0;
    return output && pclose(output) == 0 && time > 0 ? time : INFINITY;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s GPU COMMAND\n", argv[0]);
        return 2;
    }
    static double settings[CONFIGS][3];
    static occplan_launch launches[CONFIGS];
    static const occplan_launch *known[CONFIGS];
    for (unsigned i = 0; i < CONFIGS; i++) {
        unsigned threads = 32U << i % 6, items = 1U << i / 6 % 6;
        settings[i][0] = threads, settings[i][1] = items, settings[i][2] = 1U << i / 36;
        launches[i] = (occplan_launch)OCCPLAN_LAUNCH_INIT;
        launches[i].threads.x = threads;
        launches[i].grid.x = ELEMENTS / (threads * items);
        known[i] = &launches[i];
    }
    occplan_search_space space = OCCPLAN_SEARCH_SPACE_INIT;
    space.count = CONFIGS;
    space.setting_count = 3;
    space.settings = (const double *)settings;
    space.launches = known;

    occplan_gpu *gpu = NULL;
    occplan_search *search = NULL;
    occplan_error error;
    bool failed = occplan_gpu_find(NULL, argv[1], &gpu, &error);
    space.gpu = gpu;
    failed = failed || occplan_search_new(&space, &search, &error);
    occplan_gpu_free(gpu);
    if (failed) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    uint32_t batch[CONFIGS];
    size_t timed = 0;
    for (size_t count = 0; (count = occplan_search_ask(search, batch, CONFIGS)); timed += count)
        for (size_t i = 0; i < count; i++)
            occplan_search_tell(search, batch[i], time_of(argv[2], settings[batch[i]]), NULL);
    int64_t best = occplan_search_best(search);
    occplan_search_free(search);
    if (best >= 0)
        printf("-DTHREADS=%.0f -DITEMS=%.0f -DUNROLL=%.0f, from %zu of %d configs\n",
               settings[best][0], settings[best][1], settings[best][2], timed, CONFIGS);
    return best < 0;
}
