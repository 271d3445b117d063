/* A batch: chooses a path, and feeds it a chunk at a time. */
#include "model/fit.h"

bool occplan_batch_path_available(occplan_batch_path path)
{
#ifdef __x86_64__
    if (path == OCCPLAN_PATH_AVX2)
        return __builtin_cpu_supports("avx2");
    if (path == OCCPLAN_PATH_AVX512)
        return __builtin_cpu_supports("avx512bw");
#elif defined __AARCH64EL__
    if (path == OCCPLAN_PATH_NEON)
        return true;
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
#elif defined __AARCH64EL__
    if (occplan_batch_path_available(OCCPLAN_PATH_NEON))
        return occplan_fit_neon;
#endif
    return occplan_fit_portable;
}

/* At most FIT_CHUNK launches from `at` on. */
static occplan_batch chunk_at(const occplan_batch *batch, size_t at)
{
    return (occplan_batch){
        .count = MIN(batch->count - at, FIT_CHUNK),
        .threads = batch->threads + at,
        .regs = batch->regs ? batch->regs + at : NULL,
        .smem = batch->smem ? batch->smem + at : NULL,
        .barriers = batch->barriers ? batch->barriers + at : NULL,
        .carveout = batch->carveout ? batch->carveout + at : NULL,
        .blocks_per_sm = batch->blocks_per_sm + at,
        .limiters = batch->limiters ? batch->limiters + at : NULL,
    };
}

void occplan_fit_arrays(const occplan_gpu *gpu, const occplan_batch *batch)
{
    path_function path = choose_path(gpu, batch->path);
    for (size_t at = 0; at < batch->count;) {
        /* Answering a few launches twice is quicker than answering the last ones singly. */
        if (batch->count >= FIT_WIDEST_VECTOR)
            at = MIN(at, batch->count - FIT_WIDEST_VECTOR);
        occplan_batch chunk = chunk_at(batch, at);
        size_t done = path(gpu, &chunk);
        at += done ? done : occplan_fit_portable(gpu, &chunk);
    }
}
