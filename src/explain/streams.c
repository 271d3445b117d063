/* Explaining how many blocks ran at once when several streams each launch the grid. */
#include "explain/inquiry.h"

enum {
    USUAL_QUEUES = 8, /* CUDA_DEVICE_MAX_CONNECTIONS, unless it is set */
    MOST_QUEUES = 32,
    MOST_KERNELS = 128 /* resident at once; measured on Hopper */
};

static void blame_queues(inquiry *q, uint64_t kernels)
{
    /* A queue starts one stream's first kernel beside the last of the stream before. */
    bool usual = kernels >= USUAL_QUEUES && kernels <= 2 * (uint64_t)USUAL_QUEUES;
    occplan_finding *finding =
        CAUSE(q, CODE_HARDWARE_QUEUES, usual ? OCCPLAN_LIKELY : OCCPLAN_POSSIBLE,
              "The %u streams share the GPU's hardware queues. A kernel that waits for its own "
              "stream holds up the other streams in that queue.",
              q->seen->streams);
    finding->evidence =
        TEXT(q,
             "There are %d queues unless CUDA_DEVICE_MAX_CONNECTIONS is set%s. On Hopper, streams "
             "that were each given several kernels in a row ran only one or two kernels at once "
             "for each queue.",
             USUAL_QUEUES, usual ? "" : ", so this can be the cause only if you have set it");
    finding->experiment = TEXT(q, "Run again with CUDA_DEVICE_MAX_CONNECTIONS=%d.", MOST_QUEUES);
    finding->fix = TEXT(q,
                        "Raise that variable (its maximum is %d), launch into the streams in turn, "
                        "or batch the work into one larger grid.",
                        MOST_QUEUES);
}

static void suspect_launching(inquiry *q, uint64_t kernels)
{
    if (kernels == 1) {
        occplan_finding *finding = CAUSE(q, CODE_UNEXPLAINED, OCCPLAN_LIKELY,
                                         "Something between the launches makes each wait for the "
                                         "one before.");
        finding->experiment = "Look for work in the default stream, cudaMalloc, cudaMemcpy, a "
                              "synchronisation, CUDA_LAUNCH_BLOCKING, or a profiler.";
    }
    occplan_finding *finding = CAUSE(q, CODE_BRIEF_KERNEL, OCCPLAN_POSSIBLE,
                                     "The first kernels end before the last are launched.");
    finding->evidence = TEXT(
        q,
        "A launch takes the CPU a few microseconds, so this could be the cause if a kernel lasts "
        "about as long as the CPU needs for %" PRIu64 " launch%s.",
        kernels, occplan_plural_es(kernels));
    finding->experiment = "Give each kernel ten times the work, and see whether more overlap.";
    finding->fix = "Launch them as one CUDA graph, or batch the work into one larger grid.";
}

void occplan_explain_streams(inquiry *q, uint64_t blocks)
{
    uint64_t grid = dim_count(q->launch->grid);
    uint64_t launched = capped_product(grid, q->seen->streams);
    uint64_t expected = MIN(launched, q->planned->concurrent_blocks);
    uint64_t kernels = divide_up(blocks, grid);
    q->result->limits_explain_it = blocks == expected;
    q->result->verdict = TEXT(
        q,
        "Resource limits %s it: %s and %u streams launch %" PRIu64 ", %s %" PRIu64
        " were seen, which is the grid of %" PRIu64 " kernel%s.",
        blocks == expected ? "explain" : "do not explain", occplan_what_fits(q), q->seen->streams,
        launched, blocks == expected ? "and" : "but", blocks, kernels, occplan_plural(kernels));
    if (blocks > launched) {
        occplan_give_up(q, "More blocks were seen than were launched. Check the grid, the streams "
                           "and the count.");
    } else if (blocks > expected) {
        occplan_suspect_surplus(q, (uint32_t)divide_up(blocks, q->gpu->sms));
    } else if (blocks == expected) {
        CAUSE(q, CODE_AS_EXPECTED, OCCPLAN_CERTAIN, "The streams overlap as far as they can.");
    } else if (kernels == MOST_KERNELS) {
        CAUSE(q, CODE_HARDWARE_QUEUES, q->gpu->arch->measured ? OCCPLAN_MEASURED : OCCPLAN_LIKELY,
              "The GPU runs at most %d kernels at once.", MOST_KERNELS)
            ->fix = "Batch the work into fewer, larger grids.";
    } else {
        bool whole_kernels = blocks % grid == 0;
        if (whole_kernels && kernels <= 2 * (uint64_t)MOST_QUEUES)
            blame_queues(q, kernels);
        if (whole_kernels)
            suspect_launching(q, kernels);
        occplan_suspect_shortfall(q, blocks,
                                  blocks % q->gpu->sms ? 0 : (uint32_t)(blocks / q->gpu->sms));
    }
}
