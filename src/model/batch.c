/* A batch: chooses a path, and stands in for the arrays that the caller left out. */
#include "model/fit.h"

bool occplan_batch_path_available(occplan_batch_path path)
{
#ifdef __x86_64__
    if (path == OCCPLAN_PATH_AVX2)
        return __builtin_cpu_supports("avx2");
    if (path == OCCPLAN_PATH_AVX512)
        return __builtin_cpu_supports("avx512bw");
#endif
    return path == OCCPLAN_PATH_BEST || path == OCCPLAN_PATH_PORTABLE;
}

typedef size_t (*path_function)(const occplan_gpu *, const occplan_batch *);

static path_function choose_path(const occplan_gpu *gpu, occplan_batch_path path)
{
    if (!gpu->lanes.usable || path == OCCPLAN_PATH_PORTABLE)
        return occplan_fit_portable;
#ifdef __x86_64__
    if (path != OCCPLAN_PATH_AVX2 && occplan_batch_path_available(OCCPLAN_PATH_AVX512))
        return occplan_fit_avx512;
    if (occplan_batch_path_available(OCCPLAN_PATH_AVX2))
        return occplan_fit_avx2;
#endif
    return occplan_fit_portable;
}

#define TIMES_4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define CHUNK_OF(value) TIMES_4(TIMES_4(TIMES_4(TIMES_4(TIMES_4(value)))))

/* At most FIT_CHUNK launches from `at` on, with every array there. */
static occplan_batch chunk_at(const occplan_batch *batch, size_t at, uint32_t *scratch)
{
    static const uint32_t zeros[FIT_CHUNK];
    static const uint32_t ones[FIT_CHUNK] = {CHUNK_OF(1)};
    static const int32_t no_hints[FIT_CHUNK] = {CHUNK_OF(OCCPLAN_NO_CARVEOUT)};
    return (occplan_batch){
        .count = MIN(batch->count - at, FIT_CHUNK),
        .threads = batch->threads + at,
        .regs = batch->regs ? batch->regs + at : zeros,
        .smem = batch->smem ? batch->smem + at : zeros,
        .barriers = batch->barriers ? batch->barriers + at : ones,
        .carveout = batch->carveout ? batch->carveout + at : no_hints,
        .blocks_per_sm = batch->blocks_per_sm + at,
        .limiters = batch->limiters ? batch->limiters + at : scratch,
    };
}

void occplan_fit_arrays(const occplan_gpu *gpu, const occplan_batch *batch)
{
    path_function path = choose_path(gpu, batch->path);
    _Alignas(64) uint32_t scratch[FIT_CHUNK];
    for (size_t at = 0; at < batch->count;) {
        /* Answering a few launches twice is quicker than answering the last ones singly. */
        if (batch->count >= FIT_WIDEST_VECTOR)
            at = MIN(at, batch->count - FIT_WIDEST_VECTOR);
        occplan_batch chunk = chunk_at(batch, at, scratch);
        size_t done = path(gpu, &chunk);
        at += done ? done : occplan_fit_portable(gpu, &chunk);
    }
}
