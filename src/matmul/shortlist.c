/* The first few configs as a set. Where the model is wrong about one config, it is wrong about its
 * twins too, so an unlike config that is predicted a little slower is the better second try. */
#include "matmul/timing.h"

enum {
    SHORTLIST = 5
};

static uint32_t shared_traits(const occplan_matmul_config *configs, const occplan_matmul_rank *one,
                              const occplan_matmul_rank *other)
{
    const occplan_matmul_config *a = &configs[one->index];
    const occplan_matmul_config *b = &configs[other->index];
    bool same_area = (uint64_t)a->block_m * a->block_n == (uint64_t)b->block_m * b->block_n;
    bool same_tile = same_area && a->block_m == b->block_m && a->block_k == b->block_k;
    /* The very same tile counts double. */
    return same_area + 2U * same_tile + (one->blocks_per_sm == other->blocks_per_sm);
}

void occplan_vary_shortlist(const matmul_constants *constants, const occplan_matmul_config *configs,
                            occplan_matmul_rank *ranks, size_t count)
{
    for (size_t place = 1; place < MIN(count, SHORTLIST); place++) {
        size_t best = place;
        double least = INFINITY;
        for (size_t i = place; i < count && ranks[i].launchable && ranks[i].microseconds < least;
             i++) {
            uint32_t traits = 0;
            for (size_t chosen = 0; chosen < place; chosen++)
                traits += shared_traits(configs, &ranks[i], &ranks[chosen]);
            double handicapped = ranks[i].microseconds * (1 + constants->twin_margin * traits);
            if (handicapped < least) {
                least = handicapped;
                best = i;
            }
        }
        occplan_matmul_rank chosen = ranks[best];
        memmove(&ranks[place + 1], &ranks[place], (best - place) * sizeof *ranks);
        ranks[place] = chosen;
    }
}
