/* Blocks that all fit, but whose data does not: local memory and the working set, against L2. */
#include "explain/inquiry.h"

/* On Hopper the time starts to climb at just over half of L2, and has climbed at all of it. */
static const double L2_SHARE_AT_ONSET = 0.5;

typedef enum {
    L2_UNKNOWN,
    FITS_THROUGHOUT,
    OUTGROWS_L2,
    NEVER_FITS
} l2_fit;

static l2_fit fit_of(const inquiry *q, double block_bytes, uint64_t fast_at, uint64_t slow_at)
{
    double l2 = (double)q->gpu->l2_bytes;
    return !q->gpu->l2_bytes                                        ? L2_UNKNOWN
           : block_bytes * (double)slow_at < L2_SHARE_AT_ONSET * l2 ? FITS_THROUGHOUT
           : block_bytes * (double)fast_at > l2                     ? NEVER_FITS
                                                                    : OUTGROWS_L2;
}

static const char *against_l2(const inquiry *q, double block_bytes, uint64_t blocks)
{
    return TEXT(q, "%" PRIu64 " block%s %.1f MiB, and %s.", blocks, blocks == 1 ? " has" : "s have",
                block_bytes * (double)blocks / (1 << 20),
                q->gpu->l2_bytes
                    ? TEXT(q, "the L2 cache holds %.4g MiB", (double)q->gpu->l2_bytes / (1 << 20))
                    : "this GPU's L2 size is unknown");
}

static double local_bytes_of_block(const inquiry *q)
{
    return (double)q->local_bytes * (double)dim_count(q->launch->threads);
}

static const char local_memory_fix[] =
    "For spills, allow more registers or keep fewer values live, as with a smaller tile. For an "
    "array, index it only with constants. Never time a -G build.";

static occplan_finding *blame_local_memory(inquiry *q, occplan_confidence confidence,
                                           const char *evidence)
{
    occplan_finding *finding =
        CAUSE(q, CODE_LOCAL_MEMORY, confidence,
              "Each thread has %" PRId64 " B of local memory (spills or a stack), which competes "
              "for the caches and the path to memory.",
              q->local_bytes);
    finding->evidence = evidence;
    finding->experiment = SPILL_CHECK " tells spills from a stack. Time the kernel again without "
                                      "them; a stack that is seldom used costs nothing.";
    finding->fix = local_memory_fix;
    return finding;
}

static void suspect_local_memory(inquiry *q, uint64_t fast_at, uint64_t slow_at)
{
    double bytes = local_bytes_of_block(q);
    if (q->local_bytes == 0)
        RULE_OUT(q, CODE_LOCAL_MEMORY, OCCPLAN_CERTAIN, "The kernel has no spills and no stack.");
    if (q->local_bytes <= 0)
        return;
    l2_fit fit = fit_of(q, bytes, fast_at, slow_at);
    /* What fits in L2 still takes the path there, which the SMs of some TPCs contend for. */
    bool likely = fit == OUTGROWS_L2 || fit == NEVER_FITS ||
                  q->gpu->arch->tpc_sharing == OCCPLAN_TPC_CONTENDS;
    blame_local_memory(q, likely ? OCCPLAN_LIKELY : OCCPLAN_POSSIBLE,
                       against_l2(q, bytes, slow_at));
}

static void suspect_working_set(inquiry *q, uint64_t fast_at, uint64_t slow_at)
{
    double bytes = (double)q->seen->working_set;
    if (!q->seen->working_set)
        return;
    l2_fit fit = fit_of(q, bytes, fast_at, slow_at);
    if (fit == FITS_THROUGHOUT || fit == NEVER_FITS) {
        RULE_OUT(q, CODE_L2_CAPACITY, OCCPLAN_LIKELY, "The working set %s: %s",
                 fit == NEVER_FITS ? "was too large for L2 before the blocks slowed" : "fits in L2",
                 against_l2(q, bytes, fit == NEVER_FITS ? fast_at : slow_at));
        return;
    }
    occplan_finding *finding =
        CAUSE(q, CODE_L2_CAPACITY, fit == OUTGROWS_L2 ? OCCPLAN_LIKELY : OCCPLAN_POSSIBLE,
              "The data that the blocks reuse outgrows the L2 cache, so it comes from memory.");
    finding->evidence = TEXT(q, "%s On Hopper the time starts to climb at about half of L2.",
                             against_l2(q, bytes, slow_at));
    finding->experiment = "Let every block read the same data. If L2 is the cause, the time stays "
                          "flat; Nsight Compute's L2 hit rate shows it too.";
    finding->fix = "Work through the data in smaller pieces, or order the blocks so that those "
                   "which run together share their data.";
}

void occplan_suspect_memory(inquiry *q, uint64_t fast_at, uint64_t slow_at)
{
    if (!occplan_findings_find(q->causes, CODE_LOCAL_MEMORY))
        suspect_local_memory(q, fast_at, slow_at);
    suspect_working_set(q, fast_at, slow_at);
}

void occplan_warn_of_local_memory(inquiry *q, uint64_t resident)
{
    double bytes = local_bytes_of_block(q);
    if (q->local_bytes <= 0 || fit_of(q, bytes, resident, resident) != NEVER_FITS ||
        occplan_findings_find(q->causes, CODE_LOCAL_MEMORY))
        return;
    blame_local_memory(q, OCCPLAN_POSSIBLE, against_l2(q, bytes, resident))->experiment =
        "One trace cannot show a slowdown that all blocks share. Trace a launch of one block, and "
        "give it as --solo-trace.";
    occplan_weigh_causes(q, NOTABLE_SHARE);
}

void occplan_suspect_spills(inquiry *q)
{
    static const char evidence[] =
        "Spills are stores to memory, which the SMs of a TPC may contend for. The input does not "
        "say whether this kernel has any.";
    if (occplan_findings_find(q->causes, CODE_LOCAL_MEMORY) || q->local_bytes == 0)
        return;
    if (q->local_bytes > 0) {
        blame_local_memory(
            q, OCCPLAN_LIKELY,
            "The two SMs of a TPC share the connection that carries local memory to the L2 cache.");
        return;
    }
    occplan_finding *finding =
        CAUSE(q, CODE_LOCAL_MEMORY, OCCPLAN_POSSIBLE,
              "The kernel spills registers to local memory, or is built with -G.");
    finding->evidence = evidence;
    finding->experiment = SPILL_CHECK " shows them. Give the stack frame's size as --local-bytes.";
    finding->fix = local_memory_fix;
}

void occplan_blame_debug_build(inquiry *q)
{
    occplan_finding *finding =
        CAUSE(q, CODE_LOCAL_MEMORY, OCCPLAN_CERTAIN,
              "The kernel is built with -G, which turns optimisation off and keeps variables in "
              "local memory. Its times say little about a normal build.");
    if (q->local_bytes > 0)
        finding->evidence =
            TEXT(q, "Each thread has %" PRId64 " B of local memory.", q->local_bytes);
    finding->fix = "Build without -G. For source lines in a profiler, use -lineinfo.";
}
