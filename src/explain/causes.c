/* Causes outside the kernel's own resources: what each is, how to settle it, and what to do. */
#include "explain/inquiry.h"

static occplan_finding *complete(occplan_finding *finding, const char *evidence,
                                 const char *experiment, const char *fix)
{
    finding->evidence = evidence;
    finding->experiment = experiment;
    finding->fix = fix;
    return finding;
}

static const char *sweep_command(const inquiry *q)
{
    return TEXT(q, "`occplan sweep %s`", q->flags);
}

occplan_finding *occplan_blame_tpc(inquiry *q, occplan_confidence confidence, const char *evidence)
{
    return complete(
        CAUSE(
            q, CODE_TPC_CONTENTION, confidence,
            "Blocks on the two SMs of one TPC slow each other down%s. A TPC is a pair of SMs that "
            "share one connection to the L2 cache and memory.",
            confidence > OCCPLAN_MEASURED ? " (not proven)" : ""),
        evidence,
        TEXT(q,
             "%s times each kind of work, spills too, on two SMs of one TPC and on two of "
             "different TPCs. "
             "With contention all blocks start together, and those on a shared TPC run longer.",
             sweep_command(q)),
        "Remove any spills, and move less data per block, above all with fewer and wider stores. "
        "More resident blocks will not help.");
}

occplan_finding *occplan_blame_chip(inquiry *q, occplan_confidence confidence, const char *evidence)
{
    return complete(
        CAUSE(q, CODE_GPU_CONTENTION, confidence,
              "Blocks compete for something that the whole chip shares, such as L2 or "
              "memory bandwidth."),
        evidence,
        TEXT(q, "%s shows how reads, writes, spills and arithmetic each scale on this GPU.%s",
             sweep_command(q),
             q->local_bytes <= 0 && !q->seen->working_set
                 ? " With --local-bytes and --working-set, explain checks whether the "
                   "blocks outgrow L2."
                 : ""),
        "Move fewer bytes: reuse data in shared memory, and coalesce or merge stores. "
        "More resident blocks will not help.");
}

occplan_finding *occplan_blame_sm(inquiry *q, occplan_confidence confidence, const char *evidence)
{
    return complete(
        CAUSE(q, CODE_SM_CONTENTION, confidence,
              "The blocks are resident, but those on one SM share its execution units."),
        evidence,
        "Profile one block per SM: if an execution unit is already near its peak, a second block "
        "cannot add throughput.",
        TEXT(q,
             "Nothing is lost when every SM has the same load: make the grid a "
             "multiple of %u.",
             q->gpu->sms));
}

occplan_finding *occplan_blame_fewer_sms(inquiry *q, occplan_confidence confidence, uint64_t sms,
                                         const char *evidence)
{
    return complete(CAUSE(q, CODE_FEWER_SMS, confidence,
                          "Only %" PRIu64
                          " of the %u SMs were usable (MPS, MIG or a green context).",
                          sms, q->gpu->sms),
                    evidence,
                    TEXT(q,
                         "`occplan probe %s` in the same environment shows which SMs get blocks. "
                         "If SMs are missing, the extra blocks start late but run no slower.",
                         q->flags),
                    TEXT(q,
                         "Check CUDA_MPS_ACTIVE_THREAD_PERCENTAGE, `nvidia-smi -L` and the "
                         "program's contexts, or plan with --sms %" PRIu64 ".",
                         sms));
}

occplan_finding *occplan_blame_other_kernel(inquiry *q, occplan_confidence confidence,
                                            const char *evidence)
{
    return complete(
        CAUSE(q, CODE_OTHER_KERNEL, confidence, "Another kernel or process held part of the GPU."),
        evidence,
        "Synchronise the device before the launch, and look for other processes with "
        "nvidia-smi.",
        "Run the kernel alone; `occplan corun` says what fits beside another.");
}

occplan_finding *occplan_blame_clusters(inquiry *q, const char *evidence)
{
    return complete(CAUSE(q, CODE_CLUSTER_GROUPS, OCCPLAN_LIKELY,
                          "A cluster must fit inside one group of SMs, so the slots that are left "
                          "over in a group stay empty."),
                    evidence, "Run again without the cluster attribute.",
                    "Try clusters of 2, or the load-balancing policy.");
}

occplan_finding *occplan_blame_small_grid(inquiry *q, uint64_t capacity)
{
    uint64_t grid = q->trace ? q->trace->block_count : dim_count(q->launch->grid);
    uint32_t sms = q->gpu->sms;
    if (grid < sms)
        return complete(
            CAUSE(q, CODE_SMALL_GRID, OCCPLAN_CERTAIN,
                  "The grid is too small: %" PRIu64 " block%s leave%s %" PRIu64 " of %u SMs idle.",
                  grid, occplan_plural(grid), grid == 1 ? "s" : "", sms - grid, sms),
            NULL, NULL,
            TEXT(q,
                 "Share the work among at least %u blocks%s, or run other kernels beside it in "
                 "other streams.",
                 sms, capacity > sms ? TEXT(q, " (%" PRIu64 " would fit at once)", capacity) : ""));
    return complete(
        CAUSE(q, CODE_SMALL_GRID, OCCPLAN_CERTAIN,
              "The grid is too small to fill the SMs: it has %" PRIu64 " blocks, and %" PRIu64
              " fit.",
              grid, capacity),
        "Every SM has work, so this costs time only if the kernel waits for memory or for its own "
        "results.",
        NULL,
        TEXT(q, "Share the work among %" PRIu64 " blocks, and keep that if it is faster.",
             capacity));
}

occplan_finding *occplan_blame_brevity(inquiry *q, occplan_confidence confidence,
                                       const char *evidence)
{
    return complete(CAUSE(q, CODE_SHORT_BLOCKS, confidence,
                          "The blocks are so brief that their slots stand empty between one and "
                          "the next."),
                    evidence, "Run again with ten times the work in each block.",
                    "Use fewer blocks, each looping over more of the data.");
}

void occplan_blame_brief_kernel(inquiry *q, uint64_t kernel_ns)
{
    CAUSE(q, CODE_BRIEF_KERNEL, OCCPLAN_LIKELY,
          "The kernel lasts only %.1f us, so starting and ending it is a large part of its time.",
          (double)kernel_ns / 1e3)
        ->fix = "Do more in each launch: batch the work, or fuse the kernel with the one before or "
                "after it.";
}

void occplan_give_up(inquiry *q, const char *message)
{
    complete(CAUSE(q, CODE_UNEXPLAINED, OCCPLAN_CERTAIN, "%s", message), NULL,
             q->trace ? TEXT(q,
                             "`occplan probe %s` shows whether a plain kernel with the same "
                             "resources behaves the same.",
                             q->flags)
                      : TRACE_IT,
             NULL);
}
