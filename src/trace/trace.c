/* Checking and owning a trace. */
#include "trace/trace.h"

#include "catalog/catalog.h"
#include "launch/launch.h"
#include "support/arena.h"

#include <inttypes.h>

typedef struct {
    occplan_trace public;
    occplan_launch launch;
    occplan_trace_summary summary;
    GPtrArray *arena;
} whole_trace;

static occplan_status check_blocks(const occplan_trace *trace, const occplan_gpu_info *gpu,
                                   occplan_error *error)
{
    g_autofree bool *seen = g_new0(bool, OCCPLAN_MOST_SMS);
    uint32_t distinct = 0;
    size_t highest = 0;
    for (size_t i = 0; i < trace->block_count; i++) {
        const occplan_block_record *block = &trace->blocks[i];
        if (block->end_ns < block->start_ns || block->end_ns > INT64_MAX)
            return BAD_INPUT(error, "blocks[%zu]: ends at %" PRIu64 ", but starts at %" PRIu64, i,
                             block->end_ns, block->start_ns);
        if (block->sm >= OCCPLAN_MOST_SMS)
            return BAD_INPUT(error, "blocks[%zu]: no GPU has an SM %u", i, block->sm);
        distinct += !seen[block->sm];
        seen[block->sm] = true;
        highest = block->sm > trace->blocks[highest].sm ? i : highest;
    }
    /* Ids may have gaps, so only their number can be checked. */
    if (distinct > gpu->sms)
        return BAD_INPUT(error,
                         "blocks[%zu]: with SM %u the blocks are on %u SMs, but the GPU has %u",
                         highest, trace->blocks[highest].sm, distinct, gpu->sms);
    return OCCPLAN_OK;
}

static occplan_status check_trace(const occplan_trace *trace, const occplan_launch *launch,
                                  occplan_error *error)
{
    const occplan_gpu_info *gpu = occplan_gpu_describe(trace->gpu);
    if (!gpu || gpu->sms == 0)
        return BAD_INPUT(error, "gpu: a trace needs a GPU with an SM count");
    if (!trace->source)
        return BAD_INPUT(error, "source: is missing");
    if (launch->grid.x == 0)
        return BAD_INPUT(error, "launch: grid: is missing");
    if (trace->block_count > OCCPLAN_TRACE_MOST_BLOCKS)
        return BAD_INPUT(error, "blocks: there are %zu, past the limit of %d; keep the first %d",
                         trace->block_count, OCCPLAN_TRACE_MOST_BLOCKS, OCCPLAN_TRACE_MOST_BLOCKS);
    uint64_t expected =
        trace->launch_error ? 0 : MIN(dim_count(launch->grid), OCCPLAN_TRACE_MOST_BLOCKS);
    if (trace->block_count != expected || (expected && !trace->blocks))
        return BAD_INPUT(error, "blocks: there are %zu, but %s %" PRIu64, trace->block_count,
                         trace->launch_error ? "a refused launch has"
                         : expected < dim_count(launch->grid)
                             ? "a grid past the limit needs its first"
                             : "the launch's grid needs",
                         expected);
    return check_blocks(trace, gpu, error);
}

occplan_status occplan_trace_new(const occplan_trace *draft, occplan_trace **trace,
                                 occplan_error *error)
{
    if (!trace)
        return BAD_INPUT(error, "the output is NULL");
    occplan_trace copy = OCCPLAN_TRACE_INIT;
    TRY(occplan_read_sized(&copy, sizeof copy, SIZE_THROUGH(occplan_trace, api_clusters), draft,
                           "occplan_trace", error));
    occplan_launch launch;
    TRY_AT(occplan_read_sized_launch(copy.launch, &launch, error), error, "launch");
    TRY(check_trace(&copy, &launch, error));

    whole_trace *whole = g_new(whole_trace, 1);
    GPtrArray *arena = whole->arena = arena_new();
    whole->launch = launch;
    copy.launch = &whole->launch;
    copy.gpu = occplan_gpu_copy(copy.gpu);
    copy.source = arena_text(arena, copy.source);
    copy.kernel = arena_text(arena, copy.kernel);
    copy.driver = arena_text(arena, copy.driver);
    copy.launch_error = arena_text(arena, copy.launch_error);
    copy.blocks = arena_copy(arena, copy.blocks, copy.block_count * sizeof *copy.blocks);
    whole->public = copy;
    whole->summary = occplan_summary_of(&copy);
    arena_keep(arena, (void *)whole->summary.peak_by_sm);
    *trace = &whole->public;
    return OCCPLAN_OK;
}

const occplan_trace_summary *occplan_trace_summarize(const occplan_trace *trace)
{
    return trace ? &((const whole_trace *)trace)->summary : NULL;
}

void occplan_trace_free(occplan_trace *trace)
{
    if (!trace)
        return;
    occplan_gpu_free((occplan_gpu *)trace->gpu);
    g_ptr_array_unref(((whole_trace *)trace)->arena);
    g_free(trace);
}
