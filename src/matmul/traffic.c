/* What one block asks of L2 and of DRAM. */
#include "matmul/timing.h"

enum {
    LINE_BYTES = 128,
    /* Kernels go down this many rows of tiles before they go across, as in Triton's tutorial. */
    GROUP_ROWS = 8
};

/* One operand, as a block sees it. */
typedef struct {
    double bytes; /* in one step, without what falls outside the matrix */
    bool narrow;  /* its rows fill only part of a line */
} operand;

typedef struct {
    operand a, b;
    double down, across, steps; /* tiles; and their steps, over all parts of a split K */
} tiling;

static tiling tiling_of(const matmul_problem *problem, const occplan_matmul_config *config)
{
    double down = (double)tiles_down(problem, config);
    double across = (double)tiles_across(problem, config);
    uint32_t a_row = (problem->a_along_k ? config->block_k : config->block_m) * problem->in_bytes;
    uint32_t b_row = (problem->b_along_k ? config->block_k : config->block_n) * problem->b_bytes;
    return (tiling){
        {problem->matmul.m / down * config->block_k * problem->in_bytes, a_row < LINE_BYTES},
        {problem->matmul.n / across * config->block_k * problem->b_bytes, b_row < LINE_BYTES},
        down,
        across,
        (double)problem->matmul.k / config->block_k};
}

static double l2_cycles(const matmul_clock *clock, const matmul_kernel *kernel, const tiling *t)
{
    double narrow = kernel->tma ? 0 : clock->constants->narrow_rows;
    /* A cluster shares its loads. Persistent blocks keep in step, so those of a group ask for the
     * same tile of B at once, and are served together. */
    double b_sharers = clock->problem->matmul.persistent ? MIN(t->down, GROUP_ROWS) : 1;
    return (t->a.bytes * (1 + narrow * t->a.narrow) / kernel->config.cluster_n +
            t->b.bytes * (1 + narrow * t->b.narrow) / MAX(b_sharers, kernel->config.cluster_m)) /
           clock->constants->read_rate;
}

/* The bytes of whole lines, which L2 holds even when a step reads half of each. */
static double in_lines(operand tile)
{
    return tile.narrow ? 2 * tile.bytes : tile.bytes;
}

/* Blocks drift apart as they run. Once what lies between the first and the last outgrows L2, they
 * stop sharing operands. Timings show this on Turing, and not on chips with asynchronous copies. */
static double unshared(const matmul_clock *clock, double wave_bytes, double waves)
{
    if (CHIP_HAS(clock->problem, ASYNC_COPY))
        return 0;
    double filled = clock->constants->drift_share * wave_bytes / clock->l2_bytes;
    double odds = filled * filled * (filled * filled);
    return odds / (1 + odds) * (1 - 1 / waves);
}

matmul_traffic occplan_matmul_traffic(const matmul_clock *clock, const matmul_kernel *kernel,
                                      double capacity)
{
    const matmul_problem *problem = clock->problem;
    const matmul_constants *c = clock->constants;
    tiling t = tiling_of(problem, &kernel->config);

    /* A wave covers a rectangle of tiles, and fetches each of its rows and columns once. */
    double tiles = t.down * t.across;
    double at_once = MIN(tiles, capacity);
    double waves = tiles / at_once;
    double rows = MIN(t.down, MAX(GROUP_ROWS, at_once / t.across));
    double columns = MIN(t.across, at_once / rows);
    double fetched =
        MAX(waves * t.steps * (rows * t.a.bytes + columns * t.b.bytes), clock->operand_bytes);

    double first_missed = problem->matmul.cache == OCCPLAN_CACHE_COLD ? 1 : clock->evicted;
    double wave_lines = t.steps * (rows * in_lines(t.a) + columns * in_lines(t.b));
    double if_unshared = tiles * t.steps * (in_lines(t.a) + in_lines(t.b));
    double missed = first_missed * clock->operand_bytes +
                    clock->evicted * (fetched - clock->operand_bytes) +
                    unshared(clock, wave_lines, waves) * (if_unshared - fetched);

    /* Partial sums are read back as well. */
    double written = clock->result_bytes / tiles;
    if (kernel->config.split_k > 1)
        written *= 2.0 * problem->sum_bytes / problem->out_bytes;
    return (matmul_traffic){.l2 = l2_cycles(clock, kernel, &t),
                            .dram = (missed + clock->evicted * clock->result_bytes) /
                                    (clock->dram_rate * tiles * ceil(t.steps)),
                            .latency = c->latency_cycles +
                                       c->miss_cycles * MIN(missed / fetched, 1) +
                                       (kernel->tma ? c->tma_cycles : 0),
                            .written = written};
}
