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
        CAUSE(q, CODE_TPC_CONTENTION, confidence,
              "Blocks on the two SMs of one TPC slow each other down%s.",
              confidence > OCCPLAN_MEASURED ? " (not proven)" : ""),
        evidence,
        TEXT(q,
             "%s times each kind of work on two SMs of one TPC and on two of different TPCs. "
             "With contention all blocks start together, and those on a shared TPC run longer.",
             sweep_command(q)),
        "Move less data to and from global memory per block, above all fewer and wider stores. "
        "More resident blocks will not help.");
}

occplan_finding *occplan_blame_chip(inquiry *q, occplan_confidence confidence, const char *evidence)
{
    return complete(CAUSE(q, CODE_GPU_CONTENTION, confidence,
                          "Blocks compete for something that the whole chip shares, such as L2 or "
                          "memory bandwidth."),
                    evidence,
                    TEXT(q, "%s shows how reads, writes and arithmetic each scale on this GPU.",
                         sweep_command(q)),
                    "Move fewer bytes: reuse data in shared memory, and coalesce or merge stores. "
                    "More resident blocks will not help.");
}

occplan_finding *occplan_blame_sm(inquiry *q, occplan_confidence confidence, const char *evidence)
{
    return complete(
        CAUSE(q, CODE_SM_CONTENTION, confidence,
              "The blocks are resident, but those on one SM share its execution units."),
        evidence, "Profile one block per SM: a unit near its peak leaves no room for a second.",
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
                          " of the %u SMs were usable (MPS, MIG or a green context), "
                          "so blocks queued.",
                          sms, q->gpu->sms),
                    evidence,
                    TEXT(q,
                         "`occplan probe %s` in the same environment maps the SMs that get blocks. "
                         "Queued blocks start late and last as long as before.",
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

void occplan_give_up(inquiry *q, const char *message)
{
    complete(
        CAUSE(q, CODE_UNEXPLAINED, OCCPLAN_CERTAIN, "%s", message), NULL,
        q->trace
            ? TEXT(q,
                   "`occplan probe %s` shows whether a plain kernel with the same "
                   "resources behaves the same.",
                   q->flags)
            : "Record the kernel with <occplan/tracer.cuh>, then run `occplan explain --trace`.",
        NULL);
}
