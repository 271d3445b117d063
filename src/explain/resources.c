/* Could the kernel's own resources give the count that was seen? */
#include "explain/inquiry.h"

typedef struct {
    int64_t least, most; /* most is -1 when no value will do */
    uint32_t fewest_blocks;
} span;

static uint32_t blocks_with(const inquiry *q, occplan_knob knob, int64_t value)
{
    occplan_launch turned = occplan_turn_knob(q->launch, knob, value);
    return occplan_residency_of(q->gpu, &turned).blocks_per_sm;
}

static span values_giving(const inquiry *q, occplan_knob knob, int64_t from, int64_t to,
                          uint32_t per_sm)
{
    span found = {-1, -1, q->planned->blocks_per_sm};
    for (int64_t value = from; value <= to; value++) {
        uint32_t blocks = blocks_with(q, knob, value);
        if (blocks)
            found.fewest_blocks = MIN(found.fewest_blocks, blocks);
        if (blocks == per_sm && per_sm) {
            found.least = found.most < 0 ? value : found.least;
            found.most = value;
        }
    }
    return found;
}

static const char *range(const inquiry *q, span s)
{
    return s.least == s.most ? TEXT(q, "%" PRId64, s.most)
                             : TEXT(q, "%" PRId64 " to %" PRId64, s.least, s.most);
}

static void suspect_registers(inquiry *q, uint32_t per_sm)
{
    span s = values_giving(q, KNOB_REGS, 1, q->gpu->arch->max_regs_per_thread, per_sm);
    if (s.most < 0) {
        bool never = s.fewest_blocks == q->planned->blocks_per_sm;
        RULE_OUT(q, CODE_REGISTERS, OCCPLAN_CERTAIN, "%s",
                 never ? TEXT(q,
                              "Registers cannot change how many blocks fit: the answer is the "
                              "same for every count that can launch, up to %" PRId64 ".",
                              q->result->plan->headroom_regs)
                       : "No register count would give exactly the number of blocks that you saw.");
    } else if (q->launch->regs) {
        RULE_OUT(q, CODE_REGISTERS, OCCPLAN_CERTAIN,
                 "Registers do not limit it to that: it would take %s per thread, and the kernel "
                 "has %u.",
                 range(q, s), q->launch->regs);
    } else {
        occplan_finding *finding = CAUSE(q, CODE_REGISTERS, OCCPLAN_LIKELY,
                                         "The kernel uses %s registers per thread.", range(q, s));
        finding->evidence =
            TEXT(q, "You gave no --regs, and such a count gives exactly %u per SM.", per_sm);
        finding->experiment = "Compile with -Xptxas -v, or run `occplan inspect` on the binary.";
        finding->fix = TEXT(
            q, "Keep to %" PRId64 " registers with __launch_bounds__(%" PRIu64 ", %u). " SPILL_RISK,
            q->result->plan->headroom_regs, dim_count(q->launch->threads),
            q->planned->blocks_per_sm);
    }
}

static const char barrier_fix[] = "Use few, constant barrier ids: one that is computed at run time "
                                  "(bar.sync %r, or a named barrier in a loop) costs all 16.";

static void suspect_barriers(inquiry *q, uint32_t per_sm)
{
    span s = values_giving(q, KNOB_BARRIERS, 2, MOST_BARRIERS, per_sm);
    if (s.most < 0 || q->launch->barriers > 1)
        return;
    /* Barriers are the one thing that the runtime counts and a trace cannot record. */
    bool confirmed = q->trace && q->trace->api_blocks_per_sm == per_sm;
    occplan_finding *finding = CAUSE(q, CODE_BARRIERS,
                                     confirmed                 ? OCCPLAN_MEASURED
                                     : s.most == MOST_BARRIERS ? OCCPLAN_LIKELY
                                                               : OCCPLAN_POSSIBLE,
                                     "The kernel uses %s barriers.", range(q, s));
    finding->evidence =
        TEXT(q, "An SM has %u, so that gives exactly %u per SM%s.", q->gpu->arch->barriers_per_sm,
             per_sm, confirmed ? ", as the CUDA runtime also said of this kernel" : "");
    finding->experiment = "Compile with -Xptxas -v and read \"used N barriers\".";
    finding->fix = barrier_fix;
}

static void suspect_carveout(inquiry *q, uint32_t per_sm)
{
    span s = values_giving(q, KNOB_CARVEOUT, 0, 100, per_sm);
    if (s.most < 0 || q->launch->carveout != OCCPLAN_NO_CARVEOUT)
        return;
    /* A trace records the kernel's own hint, but not a preference set for the whole device. */
    occplan_finding *finding = CAUSE(q, CODE_CARVEOUT, OCCPLAN_POSSIBLE,
                                     "A carve-out hint or cache preference shrank shared memory.");
    finding->evidence = TEXT(q, "A hint of %s%% gives exactly %u per SM.", range(q, s), per_sm);
    finding->experiment = "Look for cudaFuncAttributePreferredSharedMemoryCarveout, "
                          "cudaFuncSetCacheConfig and cudaDeviceSetCacheConfig.";
    finding->fix = "Remove the hint, or set it to 100.";
}

static void suspect_static_smem(inquiry *q, uint32_t per_sm)
{
    if (q->trace || q->launch->static_smem)
        return;
    int64_t limit = q->gpu->arch->smem_per_block;
    span s = {.least = 1 + occplan_largest_keeping(q->gpu, q->launch, KNOB_STATIC_SMEM, limit,
                                                   ALL_RESOURCES, per_sm + 1),
              .most = occplan_largest_keeping(q->gpu, q->launch, KNOB_STATIC_SMEM, limit,
                                              ALL_RESOURCES, per_sm)};
    if (s.most < s.least)
        return;
    occplan_finding *finding = CAUSE(q, CODE_SHARED_MEMORY, OCCPLAN_POSSIBLE,
                                     "The kernel has %s B of static shared memory.", range(q, s));
    finding->evidence =
        TEXT(q, "You gave no --static-smem, and that much gives exactly %u per SM.", per_sm);
    finding->experiment = "Compile with -Xptxas -v and read \"N bytes smem\".";
    finding->fix = TEXT(q, "Keep it under %" PRId64 " B to gain a block.", s.least);
}

void occplan_suspect_resources(inquiry *q, uint32_t per_sm)
{
    suspect_registers(q, per_sm);
    if (per_sm == 0)
        return;
    suspect_barriers(q, per_sm);
    suspect_carveout(q, per_sm);
    suspect_static_smem(q, per_sm);
}

/* Warps give back their slot and registers one by one; the rest goes with the block. */
static uint32_t limit_held_to_the_end(const occplan_residency *planned)
{
    return MIN(MIN(planned->limits[OCCPLAN_SHARED_MEMORY], planned->limits[OCCPLAN_BLOCKS]),
               MIN(planned->limits[OCCPLAN_BARRIERS], planned->limits[OCCPLAN_CLUSTER]));
}

bool occplan_early_exits_allow(const inquiry *q, uint32_t per_sm)
{
    return q->planned->warps_per_block > 1 && per_sm <= limit_held_to_the_end(q->planned);
}

void occplan_blame_early_exit(inquiry *q, uint32_t per_sm)
{
    occplan_finding *finding = CAUSE(q, CODE_EARLY_EXIT, OCCPLAN_LIKELY,
                                     "Some warps of each block exit early, which frees their "
                                     "slots and registers for more blocks.");
    finding->evidence =
        TEXT(q,
             "%u per SM is more than whole blocks allow (%u), but within the %u that the other "
             "limits do.%s",
             per_sm, q->planned->blocks_per_sm, limit_held_to_the_end(q->planned),
             q->trace ? " A trace counts a block's warps until the last one ends, so the real "
                        "achieved occupancy is lower."
                      : "");
    finding->experiment =
        "Add __syncthreads() at the end of the kernel; the count should drop to the plan's.";
    finding->fix = "No fix is needed, but a smaller block would not start the idle warps at all.";
}

void occplan_suspect_surplus(inquiry *q, uint32_t per_sm)
{
    if (q->launch->carveout != OCCPLAN_NO_CARVEOUT &&
        per_sm <= blocks_with(q, KNOB_CARVEOUT, OCCPLAN_NO_CARVEOUT)) {
        occplan_finding *finding =
            CAUSE(q, CODE_CARVEOUT, q->gpu->arch->measured ? OCCPLAN_POSSIBLE : OCCPLAN_LIKELY,
                  "The driver chose a larger carve-out than the hint asks for.");
        finding->evidence = "The hint is only a preference, and this many blocks fit without it.";
        finding->experiment = TEXT(q, "`occplan probe %s`", q->flags);
    }
    if (occplan_early_exits_allow(q, per_sm))
        occplan_blame_early_exit(q, per_sm);
    occplan_findings_rank(q->causes);
    if (!has_cause(q))
        occplan_give_up(q, "No known mechanism lets so many blocks run at once. Check the GPU and "
                           "the launch's figures.");
}

/* How much of the room that `possible` blocks have the plan's leave unused. */
static double loss_against(const inquiry *q, uint32_t possible)
{
    return 1 - (double)q->planned->blocks_per_sm / possible;
}

void occplan_name_known_limits(inquiry *q)
{
    const occplan_residency *planned = q->planned;
    occplan_finding *finding = occplan_note_carveout_loss(q->gpu, q->launch, planned, q->causes);
    if (finding) {
        finding->experiment = "Run again without the hint.";
        occplan_weigh_causes(q,
                             loss_against(q, blocks_with(q, KNOB_CARVEOUT, OCCPLAN_NO_CARVEOUT)));
    }
    uint32_t possible = blocks_with(q, KNOB_BARRIERS, 1);
    if (possible > planned->blocks_per_sm) {
        finding =
            CAUSE(q, CODE_BARRIERS, OCCPLAN_CERTAIN,
                  "With %u barriers a block, the SM's %u allow %u block%s, against %u with one.",
                  q->launch->barriers, q->gpu->arch->barriers_per_sm, planned->blocks_per_sm,
                  occplan_plural(planned->blocks_per_sm), possible);
        finding->experiment = "Run again with __syncthreads() as the only barrier.";
        finding->fix = barrier_fix;
        occplan_weigh_causes(q, loss_against(q, possible));
    }
}

bool occplan_name_cluster_loss(inquiry *q)
{
    occplan_finding *finding = occplan_note_cluster_loss(q->gpu, q->launch, q->planned, q->causes);
    if (finding)
        finding->experiment = "Run again without the cluster attribute.";
    return finding;
}
