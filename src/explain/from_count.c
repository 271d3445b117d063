/* Explaining a bare number of blocks. */
#include "explain/inquiry.h"

static const char *mig_profile_with(const occplan_gpu_info *gpu, uint64_t sms)
{
    for (size_t i = 0; i < gpu->mig_profile_count; i++)
        if (gpu->mig_profiles[i].sms == sms)
            return gpu->mig_profiles[i].name;
    return NULL;
}

/* True when the count is that of one SM per TPC. */
static bool matches_tpcs(const inquiry *q, uint64_t blocks)
{
    uint64_t tpcs = q->gpu->sms / q->gpu->arch->sms_per_tpc;
    return q->gpu->arch->sms_per_tpc > 1 &&
           (blocks == tpcs || blocks == tpcs * q->planned->blocks_per_sm);
}

static void suspect_tpc(inquiry *q)
{
    static const char *const known[] = {
        [OCCPLAN_TPC_UNKNOWN] =
            "It is unknown whether the two SMs of a TPC slow each other down on this chip.",
        [OCCPLAN_TPC_CONTENDS] =
            "In published V100 data, the two SMs of a TPC together write only about 1.1 times as "
            "fast as one. In public timings of the Titan RTX's chip, matmuls that must spill took "
            "about twice as long or more when the blocks outnumbered the TPCs, and others did not.",
        [OCCPLAN_TPC_INDEPENDENT] = ("But on this architecture the two SMs of a TPC were found to "
                                     "slow each other very little.")};
    const occplan_arch *arch = q->gpu->arch;
    occplan_blame_tpc(q,
                      arch->tpc_sharing == OCCPLAN_TPC_CONTENDS ? OCCPLAN_LIKELY : OCCPLAN_POSSIBLE,
                      TEXT(q,
                           "%u is the TPC count, and blocks fill one SM of every TPC before any "
                           "second SM. %s",
                           q->gpu->sms / arch->sms_per_tpc, known[arch->tpc_sharing]));
}

static void suspect_fewer_sms(inquiry *q, uint64_t blocks)
{
    uint32_t per_sm = q->planned->blocks_per_sm;
    uint64_t sms = blocks / per_sm;
    const char *profile = mig_profile_with(q->gpu, sms);
    /* A GPU is shared out in whole TPCs, but half of any count is a natural share. */
    bool half = 2 * sms == q->gpu->sms;
    if (blocks % per_sm || (sms % q->gpu->arch->sms_per_tpc && !half))
        return;
    bool likely = profile || (half && q->gpu->arch->tpc_sharing == OCCPLAN_TPC_INDEPENDENT);
    occplan_blame_fewer_sms(
        q, likely ? OCCPLAN_LIKELY : OCCPLAN_POSSIBLE, sms,
        TEXT(q, "%" PRIu64 " SMs with %u per SM hold exactly %" PRIu64 " blocks%s.", sms, per_sm,
             blocks,
             profile ? TEXT(q, ", and that is MIG profile %s", profile)
             : half  ? ", which a 50% share of the GPU would give"
                     : ""));
}

static void suspect_clusters(inquiry *q, uint64_t blocks)
{
    uint64_t size = dim_count(q->launch->cluster);
    if (q->planned->upper_bound && size > 1 && blocks % size == 0 &&
        blocks * 2 > q->planned->concurrent_blocks) {
        occplan_blame_clusters(q, TEXT(q,
                                       "%" PRIu64
                                       " is a whole number of clusters, and the plan was only "
                                       "an upper bound.",
                                       blocks))
            ->experiment = "Run `occplan capture` on the GPU, and pass its file as --gpu.";
    }
    if (size || !q->gpu->cluster_group_count)
        return;
    g_autoptr(GString) sizes = g_string_new(NULL);
    for (int64_t tried = 1; tried <= ASSUMED_MOST_CLUSTER; tried *= 2) {
        occplan_launch turned = occplan_turn_knob(q->launch, KNOB_CLUSTER, tried);
        if (occplan_residency_of(q->gpu, &turned).concurrent_blocks == blocks)
            g_string_append_printf(sizes, "%s%" PRId64, sizes->len ? " or " : "", tried);
    }
    if (sizes->len == 0)
        return;
    occplan_finding *finding = CAUSE(q, CODE_CLUSTER_GROUPS, OCCPLAN_LIKELY,
                                     "The kernel is launched in clusters of %s.", sizes->str);
    finding->evidence = TEXT(q,
                             "You gave no --cluster, but such clusters would run exactly %" PRIu64
                             " blocks at once on this GPU's groups of SMs.",
                             blocks);
    finding->experiment = "Look for __cluster_dims__ or cudaLaunchAttributeClusterDimension.";
    finding->fix = "Try clusters of 2, the load-balancing policy, or no clusters.";
}

static void suspect_tail(inquiry *q, uint64_t blocks)
{
    uint64_t grid = dim_count(q->launch->grid);
    uint64_t capacity = q->planned->concurrent_blocks;
    if (grid <= capacity || grid % capacity != blocks)
        return;
    occplan_finding *finding =
        CAUSE(q, CODE_WAVE_TAIL, OCCPLAN_LIKELY, "What was seen is the last wave.");
    finding->evidence = TEXT(q,
                             "%" PRIu64 " blocks in waves of %" PRIu64 " leave exactly %" PRIu64
                             " for the last wave.",
                             grid, capacity, blocks);
    finding->experiment = TRACE_IT;
    finding->fix = TEXT(q, "Make the grid a multiple of %" PRIu64 ".", capacity);
}

/* Registers are what people suspect first, so the verdict says what they can and cannot do. */
static void answer_for_registers(inquiry *q)
{
    if (occplan_findings_find(q->ruled_out, CODE_REGISTERS) &&
        occplan_findings_find(q->causes, CODE_LOCAL_MEMORY))
        q->result->verdict =
            TEXT(q,
                 "Registers do not keep the missing blocks off the GPU, though registers "
                 "that spill to memory may slow the blocks down. %s",
                 q->result->verdict);
}

void occplan_suspect_shortfall(inquiry *q, uint64_t blocks, uint32_t per_sm)
{
    size_t earlier = q->causes->items->len;
    occplan_suspect_resources(q, per_sm);
    q->result->verdict = TEXT(q, "%s%s", q->result->verdict,
                              q->causes->items->len > earlier
                                  ? " A resource that you did not specify could explain it."
                                  : "");
    if (blocks) {
        suspect_tail(q, blocks);
        suspect_clusters(q, blocks);
        if (blocks == q->gpu->sms)
            occplan_blame_sm(
                q, OCCPLAN_LIKELY,
                TEXT(q,
                     "%u is the SM count, and every SM gets a block before any gets a second, so "
                     "the time can step up at that count even though more blocks fit.",
                     q->gpu->sms));
        /* A count that comes from timings is where the blocks began to slow down. */
        if (!q->seen->timings)
            occplan_suspect_memory(q, blocks, MIN(2 * blocks, q->planned->concurrent_blocks));
        bool contends = q->gpu->arch->tpc_sharing == OCCPLAN_TPC_CONTENDS;
        if (matches_tpcs(q, blocks) && contends)
            suspect_tpc(q);
        suspect_fewer_sms(q, blocks);
        if (matches_tpcs(q, blocks) && !contends)
            suspect_tpc(q);
        if (matches_tpcs(q, blocks))
            occplan_suspect_spills(q);
    }
    occplan_findings_rank(q->causes);
    answer_for_registers(q);
    if (has_cause(q))
        return;
    occplan_give_up(q, "No resource, share of the GPU or grouping of its SMs gives this number.");
    occplan_blame_other_kernel(q, OCCPLAN_POSSIBLE,
                               "Nothing points to this cause, but it could give any block count.");
    occplan_blame_chip(q, OCCPLAN_POSSIBLE,
                       "Nothing points to this cause, but if your count comes from timings, "
                       "bandwidth can run out at any block count.");
}

static void confirm(inquiry *q, const char *seen)
{
    q->result->limits_explain_it = 1;
    q->result->verdict =
        TEXT(q, "Resource limits explain it: %s, and %s.", occplan_what_fits(q), seen);
    occplan_name_known_limits(q);
    occplan_name_cluster_loss(q);
    if (has_cause(q))
        return;
    occplan_finding *finding =
        CAUSE(q, CODE_AS_EXPECTED, OCCPLAN_CERTAIN,
              "The count that you saw is the one that this launch should give.");
    const occplan_plan *plan = q->result->plan;
    if (plan->try_count)
        finding->fix = occplan_try_in_words(plan->tries[0], q->causes);
}

void occplan_explain_count(inquiry *q, uint64_t blocks, uint32_t per_sm)
{
    const occplan_residency *planned = q->planned;
    uint32_t sms = q->gpu->sms;
    const char *seen = q->seen->timings ? TEXT(q, "the time rises after %" PRIu64 " blocks", blocks)
                       : blocks
                           ? TEXT(q, "%" PRIu64 " %s seen", blocks, blocks == 1 ? "was" : "were")
                           : TEXT(q, "%u per SM %s seen", per_sm, per_sm == 1 ? "was" : "were");
    q->result->observed_blocks = blocks ? blocks : (uint64_t)per_sm * sms;
    uint64_t observed = blocks ? blocks : per_sm;
    uint64_t expected = blocks ? planned->concurrent_blocks : planned->blocks_per_sm;
    uint64_t grid = dim_count(q->launch->grid);
    if (q->seen->streams > 1) {
        occplan_explain_streams(q, blocks);
    } else if (grid && observed > grid) {
        q->result->verdict =
            TEXT(q, "The figures contradict each other: %s, but the grid has only %" PRIu64 ".",
                 seen, grid);
        occplan_give_up(q, "More blocks were seen than were launched. Check the grid and the "
                           "count, and give --streams if several kernels ran at once.");
    } else if (observed == expected) {
        confirm(q, seen);
        occplan_note_wave_tail(grid, planned->concurrent_blocks, q->causes);
    } else if (grid && observed < expected &&
               observed == (blocks ? grid : divide_up(grid, MAX(sms, 1)))) {
        q->result->limits_explain_it = 1;
        q->result->verdict = TEXT(q, "The grid explains it: %s, but only %" PRIu64 " are launched.",
                                  occplan_what_fits(q), grid);
        if (sms)
            occplan_blame_small_grid(q, planned->concurrent_blocks);
        CAUSE(q, CODE_AS_EXPECTED, OCCPLAN_CERTAIN, "The whole grid runs at once.");
    } else {
        q->result->verdict =
            TEXT(q, "Resource limits do not explain it: %s, but %s.", occplan_what_fits(q), seen);
        if (observed > expected)
            occplan_suspect_surplus(q, blocks ? (uint32_t)divide_up(blocks, sms) : per_sm);
        else
            occplan_suspect_shortfall(
                q, blocks, blocks ? (uint32_t)(blocks % sms ? 0 : blocks / sms) : per_sm);
    }
}
