/* occplan_fit_batch: chooses a path, and stands in for the arrays that the caller left out. */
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

occplan_status occplan_fit_batch(const occplan_gpu *gpu, const occplan_batch *batch,
                                 occplan_error *error)
{
    occplan_batch given = OCCPLAN_BATCH_INIT;
    TRY(occplan_read_sized(&given, sizeof given, SIZE_THROUGH(occplan_batch, limiters), batch,
                           "occplan_batch", error));
    if (!gpu || (given.count && (!given.threads || !given.blocks_per_sm)))
        return BAD_INPUT(error, "the GPU, `threads` or `blocks_per_sm` is NULL");
    if (!occplan_batch_path_available(given.path))
        return BAD_INPUT(error, "path: this processor cannot run path %u", given.path);
    path_function path = choose_path(gpu, given.path);
    _Alignas(64) uint32_t scratch[FIT_CHUNK];
    for (size_t at = 0; at < given.count;) {
        /* Answering a few launches twice is quicker than answering the last ones singly. */
        if (given.count >= FIT_WIDEST_VECTOR)
            at = MIN(at, given.count - FIT_WIDEST_VECTOR);
        occplan_batch chunk = chunk_at(&given, at, scratch);
        size_t done = path(gpu, &chunk);
        at += done ? done : occplan_fit_portable(gpu, &chunk);
    }
    return OCCPLAN_OK;
}
