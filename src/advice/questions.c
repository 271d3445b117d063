/* The calls that answer with bare numbers: each checks its arguments and asks the model. */
#include "launch/launch.h"
#include "model/fit.h"
#include "model/search.h"

#include <string.h>

occplan_status occplan_compute_residency(const occplan_gpu *gpu, const occplan_launch *launch,
                                         occplan_residency *residency, occplan_error *error)
{
    if (!gpu || !residency)
        return BAD_INPUT(error, "the GPU or the output is NULL");
    uint32_t size = residency->size;
    TRY(occplan_check_size(size, SIZE_THROUGH(occplan_residency, tmem_per_block), sizeof *residency,
                           "occplan_residency", error));
    occplan_launch checked;
    TRY(occplan_read_sized_launch(launch, &checked, error));
    occplan_residency result = occplan_residency_of(&gpu->info, &checked);
    result.size = size;
    memcpy(residency, &result, size);
    return OCCPLAN_OK;
}

occplan_status occplan_best_block_size(const occplan_gpu *gpu, const occplan_launch *launch,
                                       int64_t *threads, occplan_error *error)
{
    if (!gpu || !threads)
        return BAD_INPUT(error, "the GPU or the output is NULL");
    occplan_launch checked;
    TRY(occplan_read_launch(launch, &checked, error));
    *threads = occplan_search_block_size(&gpu->info, &checked);
    return OCCPLAN_OK;
}

static occplan_status largest(const occplan_gpu *gpu, const occplan_launch *launch,
                              occplan_knob knob, uint32_t blocks, int64_t *value,
                              occplan_error *error)
{
    if (!gpu || !value)
        return BAD_INPUT(error, "the GPU or the output is NULL");
    if (blocks == 0)
        return BAD_INPUT(error, "blocks: the target must be at least 1");
    occplan_launch checked;
    TRY(knob == KNOB_THREADS ? occplan_read_launch(launch, &checked, error)
                             : occplan_read_sized_launch(launch, &checked, error));
    *value = occplan_largest_keeping(&gpu->info, &checked, knob, INT64_MAX, ALL_RESOURCES, blocks);
    return OCCPLAN_OK;
}

occplan_status occplan_max_smem(const occplan_gpu *gpu, const occplan_launch *launch,
                                uint32_t blocks, int64_t *smem, occplan_error *error)
{
    return largest(gpu, launch, KNOB_SMEM, blocks, smem, error);
}

occplan_status occplan_max_regs(const occplan_gpu *gpu, const occplan_launch *launch,
                                uint32_t blocks, int64_t *regs, occplan_error *error)
{
    return largest(gpu, launch, KNOB_REGS, blocks, regs, error);
}

occplan_status occplan_max_threads(const occplan_gpu *gpu, const occplan_launch *launch,
                                   uint32_t blocks, int64_t *threads, occplan_error *error)
{
    return largest(gpu, launch, KNOB_THREADS, blocks, threads, error);
}

occplan_status occplan_infer_barriers(const occplan_gpu *gpu, const occplan_launch *launch,
                                      uint32_t api_blocks, int64_t *barriers, occplan_error *error)
{
    if (!gpu || !barriers)
        return BAD_INPUT(error, "the GPU or the output is NULL");
    occplan_launch checked;
    TRY(occplan_read_sized_launch(launch, &checked, error));
    checked.barriers = 1;
    uint32_t anyway = occplan_residency_of(&gpu->info, &checked).api_blocks_per_sm;
    uint32_t per_sm = gpu->arch.barriers_per_sm;
    uint32_t most = api_blocks ? MIN(per_sm / api_blocks, MOST_BARRIERS) : 0;
    *barriers = api_blocks == anyway ? 1 : -1;
    if (api_blocks < anyway && most && per_sm / most == api_blocks)
        *barriers = most;
    return OCCPLAN_OK;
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
    occplan_fit_arrays(gpu, &given);
    return OCCPLAN_OK;
}
