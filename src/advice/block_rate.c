/* The rate at which a GPU starts blocks, which no occupancy makes up for. */
#include "advice/tries.h"

#include <inttypes.h>

enum {
    LEAST_NS = 10000, /* below this, the launch itself takes much of the time */
    LARGE_BLOCK = 512
};

/* Of the time that the starts alone take. Less than the least shows that the rate is another. */
static const double LEAST_TIME = 0.9;
static const double MOST_TIME = 1.3;

occplan_finding *occplan_note_block_rate(const occplan_gpu_info *gpu, const occplan_launch *launch,
                                         double nanoseconds, occplan_findings *findings)
{
    uint64_t grid = dim_count(launch->grid);
    uint64_t threads = dim_count(launch->threads);
    double starts = (double)grid * gpu->block_start_ps / 1e3;
    if (starts < LEAST_NS || nanoseconds < LEAST_TIME * starts || nanoseconds > MOST_TIME * starts)
        return NULL;
    occplan_finding *finding = occplan_findings_add(
        findings, CODE_BLOCK_RATE, OCCPLAN_LIKELY,
        "Starting its %" PRIu64 " blocks takes %.4g us, and the kernel takes %.4g us. No occupancy "
        "makes that quicker.",
        grid, starts / 1e3, nanoseconds / 1e3);
    finding->evidence = occplan_findings_text(
        findings, "This GPU was measured to start at most one block every %.2f ns.",
        gpu->block_start_ps / 1e3);
    finding->fix = occplan_findings_text(
        findings, "Launch fewer blocks: %sgive each thread more of the work.",
        threads < LARGE_BLOCK
            ? occplan_findings_text(findings, "try %" PRIu64 " threads in each, or ",
                                    CLAMP(round_up(4 * threads, WARP_SIZE), 256, LARGE_BLOCK))
            : "");
    return finding;
}
