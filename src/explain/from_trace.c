/* Explaining a trace: account for all of its slot time, and then name the causes that matter. */
#include "explain/inquiry.h"

enum {
    LEAST_TICKS_PER_BLOCK = 4
};

/* From this much extra overlap on, warps end so far apart that the achieved occupancy is off. */
static const double NOTABLE_SURPLUS = 0.04;

typedef struct {
    inquiry *q;
    const occplan_trace_summary *seen;
    const tenancy *t;
    idle_account account;
    bool paused;
    finding_code hidden_limit, unequal; /* what two parts of the idle time turned out to be */
} reading;

static bool is_too_coarse(const occplan_trace_summary *seen)
{
    /* A step as long as a whole block is a made-up or rounded time, not a tick. */
    return seen->median_block_ns < LEAST_TICKS_PER_BLOCK * MIN(seen->timer_step_ns, 2000);
}

/* A sweep chooses its own grids, and all its blocks do the same work. */
static bool is_sweep(const inquiry *q)
{
    return g_str_equal(q->trace->source, "sweep");
}

/* Empty slots are a bound on the time lost: SMs with fewer blocks may run each faster. */
static const char *cost_of(const reading *r, double share)
{
    return TEXT(r->q, "It left %.0f%% of the slot time idle.%s", 100 * share,
                r->account.sms_empty < share / 2
                    ? TEXT(r->q,
                           " SMs were without any block only %.0f%% of the time, and a kernel that "
                           "keeps an SM busy with few blocks loses no more than that.",
                           100 * r->account.sms_empty)
                    : "");
}

static void blame_tail(reading *r, double share)
{
    inquiry *q = r->q;
    uint64_t grid = q->trace->block_count;
    uint64_t capacity = r->account.capacity;
    occplan_finding *finding = occplan_note_wave_tail(grid, capacity, q->causes);
    if (finding) {
        finding->experiment = "Run again with the grid cut to whole waves.";
    } else {
        finding = CAUSE(q, CODE_WAVE_TAIL, OCCPLAN_MEASURED,
                        "With only %.1f waves, the end of the kernel, when slots empty one by one, "
                        "is a large part of its time.",
                        (double)grid / (double)capacity);
        finding->fix = "Share the work among more, shorter blocks.";
    }
    finding->confidence = OCCPLAN_MEASURED;
    finding->evidence = cost_of(r, share);
}

static void blame_hidden_limit(reading *r)
{
    inquiry *q = r->q;
    inquiry aside = *q;
    g_autoptr(occplan_findings) suspects = aside.causes = occplan_findings_new();
    occplan_suspect_resources(&aside, r->t->room);
    occplan_blame_other_kernel(&aside, has_cause(&aside) ? OCCPLAN_POSSIBLE : OCCPLAN_LIKELY,
                               TEXT(q,
                                    "Blocks queued while the SMs held %u each, of the %u that fit.",
                                    r->t->room, q->planned->blocks_per_sm));
    occplan_findings_rank(suspects);
    const occplan_finding *first = occplan_findings_at(suspects, 0);
    r->hidden_limit =
        first->confidence <= OCCPLAN_LIKELY ? occplan_code_of(first) : CODE_UNEXPLAINED;
    occplan_findings_extend(q->causes, suspects);
}

static void blame(reading *r, idle_kind kind, double share)
{
    inquiry *q = r->q;
    const occplan_trace_summary *seen = r->seen;
    const char *waited =
        TEXT(q, "Slots stood free while blocks queued, for %.0f%% of the slot time.", 100 * share);
    switch (kind) {
    case IDLE_SMALL_GRID:
        occplan_blame_small_grid(q, r->account.capacity);
        break;
    case IDLE_TAIL:
        blame_tail(r, share);
        break;
    case IDLE_UNEVEN:
        occplan_blame_uneven(q, r->t, &r->account.times);
        break;
    case IDLE_CLUSTERS:
        if (!occplan_name_cluster_loss(q))
            occplan_blame_clusters(q, waited);
        break;
    case IDLE_MISSING_SMS:
        occplan_blame_fewer_sms(q, OCCPLAN_MEASURED, seen->sms_used,
                                TEXT(q,
                                     "%u SMs never ran a block, while others ran several. A kernel "
                                     "that outlasted this one on those SMs would look the same.",
                                     q->gpu->sms - seen->sms_used));
        break;
    case IDLE_HIDDEN_LIMIT:
        blame_hidden_limit(r);
        break;
    case IDLE_OTHER_KERNEL:
        occplan_blame_other_kernel(q, OCCPLAN_LIKELY, waited);
        break;
    case IDLE_GAPS:
        occplan_blame_brevity(q, is_too_coarse(seen) ? OCCPLAN_LIKELY : OCCPLAN_MEASURED,
                              TEXT(q, "The median block lasts %.2f us. %s",
                                   (double)seen->median_block_ns / 1e3, cost_of(r, share)));
        break;
    case IDLE_LAUNCH:
        occplan_blame_brief_kernel(q, seen->last_end_ns - seen->first_start_ns);
        break;
    default:
        occplan_give_up(q, TEXT(q,
                                "%s Other work that came and went would do that, and so would "
                                "blocks that wait long for their first instruction.",
                                waited));
    }
}

static bool is_largest(const idle_account *account, idle_kind kind)
{
    for (idle_kind other = 0; other < IDLE_KINDS; other++)
        if (other != IDLE_SATURATED && account->idle[other] > account->idle[kind])
            return false;
    return true;
}

/* Equal blocks end a little apart, so a tail or unevenness counts alone only when it is more. */
static bool is_notable(const reading *r, idle_kind kind)
{
    const idle_account *account = &r->account;
    double share = account->idle[kind];
    if (kind == IDLE_SATURATED || (kind == IDLE_UNEVEN && r->unequal != CODE_UNEVEN_BLOCKS) ||
        (kind == IDLE_SMALL_GRID && is_sweep(r->q)))
        return false;
    if (kind == IDLE_MISSING_SMS || kind == IDLE_HIDDEN_LIMIT)
        return share > 0;
    double wasted = 1 - account->used - account->idle[IDLE_SATURATED];
    if (is_sweep(r->q))
        wasted -= account->idle[IDLE_SMALL_GRID];
    /* However many small parts make up a poor run, the largest of them counts. */
    if (wasted > 1 - WELL_FILLED || kind == IDLE_OTHER_KERNEL)
        return share >= NOTABLE_SHARE / 2 ||
               (wasted > 1 - WELL_FILLED && is_largest(account, kind));
    if (kind == IDLE_LAUNCH || (kind == IDLE_UNEVEN && !account->times.uneven))
        return false;
    return (kind == IDLE_TAIL ? account->partial_wave : share) >= NOTABLE_SHARE;
}

static void blame_if_notable(reading *r, idle_kind kind)
{
    if (!is_notable(r, kind))
        return;
    blame(r, kind, r->account.idle[kind]);
    occplan_weigh_causes(r->q, r->account.idle[kind]);
}

static void name_causes(reading *r)
{
    inquiry *q = r->q;
    for (idle_kind kind = 0; kind < IDLE_KINDS; kind++)
        if (kind != IDLE_UNEVEN)
            blame_if_notable(r, kind);
    r->paused = occplan_suspect_pause(q);
    if (q->trace->block_count > r->account.capacity)
        occplan_name_known_limits(q);
    if (is_too_coarse(r->seen))
        RULE_OUT(q, CODE_COARSE_TIMER, OCCPLAN_CERTAIN,
                 "Block times were not compared: the timer ticks every %" PRIu64
                 " ns, and the median block lasts %" PRIu64 " ns.",
                 r->seen->timer_step_ns, r->seen->median_block_ns);
    else
        occplan_find_contention(q, r->t, r->account.times.uneven && !is_sweep(q), &r->unequal);
    blame_if_notable(r, IDLE_UNEVEN);
    if (!r->seen->late_blocks && r->account.idle[IDLE_MISSING_SMS] == 0)
        RULE_OUT(q, CODE_FEWER_SMS, OCCPLAN_MEASURED,
                 "No block had to wait for a slot: every block started before any ended.");
}

static void note_early_exits(reading *r)
{
    inquiry *q = r->q;
    uint32_t peak = r->seen->measured_blocks_per_sm;
    if (r->account.surplus >= NOTABLE_SURPLUS) {
        occplan_blame_early_exit(q, peak);
        occplan_weigh_causes(q, r->account.surplus);
        return;
    }
    RULE_OUT(q, CODE_EARLY_EXIT, OCCPLAN_LIKELY,
             "Up to %u blocks overlapped on an SM that holds %u, and that is no fault: a warp that "
             "ends frees its room before its block does. The real achieved occupancy is therefore "
             "a little lower than shown.",
             peak, q->planned->blocks_per_sm);
}

static void list_account(reading *r)
{
    inquiry *q = r->q;
    q->result->slot_use = r->account.used;
    q->result->slot_use_inferred = r->account.inferred;
    q->result->achieved_occupancy = r->account.achieved;
    for (idle_kind kind = 0; kind < IDLE_KINDS; kind++) {
        double share = r->account.idle[kind];
        if (kind == IDLE_UNEVEN && r->unequal != CODE_UNEVEN_BLOCKS)
            occplan_list_idle(q, IDLE_SLOWED, &r->unequal, share);
        else
            occplan_list_idle(q, kind, kind == IDLE_HIDDEN_LIMIT ? &r->hidden_limit : NULL, share);
    }
}

static bool slows_blocks(finding_code cause)
{
    return cause == CODE_TPC_CONTENTION || cause == CODE_SM_CONTENTION ||
           cause == CODE_GPU_CONTENTION || cause == CODE_LOCAL_MEMORY || cause == CODE_L2_CAPACITY;
}

static bool keeps_blocks_out(const reading *r)
{
    return is_notable(r, IDLE_MISSING_SMS) || is_notable(r, IDLE_HIDDEN_LIMIT) ||
           is_notable(r, IDLE_OTHER_KERNEL) || is_notable(r, IDLE_GAPS) ||
           is_notable(r, IDLE_REST) || r->seen->disturbed || r->paused ||
           (is_notable(r, IDLE_CLUSTERS) && r->q->planned->upper_bound);
}

static void confirm(const reading *r)
{
    inquiry *q = r->q;
    double saturated = r->account.idle[IDLE_SATURATED];
    CAUSE(q, CODE_AS_EXPECTED, OCCPLAN_MEASURED, "The blocks ran as planned.")->evidence = TEXT(
        q, "%zu blocks ran on %u SMs, and the median one took %.1f us.%s%s", q->trace->block_count,
        r->seen->sms_used, r->account.times.median_ns / 1e3,
        saturated >= NOTABLE_SHARE / 2
            ? " The SMs were saturated and served their oldest blocks first, so slots emptied one "
              "by one at the end while the SMs stayed busy. That lowers the achieved occupancy, "
              "and "
              "is unlikely to cost time."
            : "",
        q->local_bytes > 0
            ? TEXT(q,
                   " Each thread has %" PRId64
                   " B of local memory, and a trace of the slots does not show what that costs.",
                   q->local_bytes)
            : "");
}

static const char *lead_of_verdict(const reading *r, const occplan_finding *first)
{
    const inquiry *q = r->q;
    double used = 100 * r->account.used;
    if (!first && r->account.idle[IDLE_SATURATED] >= NOTABLE_SHARE / 2)
        return TEXT(
            q,
            "No problem was found: blocks filled %.0f%% of the GPU's slot time, and another %.0f%% "
            "stood idle only while their SMs were kept busy by other blocks.",
            used, 100 * r->account.idle[IDLE_SATURATED]);
    if (!first)
        return TEXT(q, "No problem was found: blocks filled %.0f%% of the GPU's slot time.", used);
    finding_code code = occplan_code_of(first);
    if (slows_blocks(code) || (code == CODE_OTHER_KERNEL && r->paused))
        return TEXT(q, "Blocks filled %.0f%% of the GPU's slot time, but they %s slowed down.",
                    used, first->confidence == OCCPLAN_POSSIBLE ? "may be" : "were");
    if (code == CODE_EARLY_EXIT)
        return TEXT(q,
                    "Blocks filled %.0f%% of the GPU's slot time, but many of their warps "
                    "ended early.",
                    used);
    if ((code == CODE_CARVEOUT || code == CODE_BARRIERS) && !is_notable(r, IDLE_HIDDEN_LIMIT))
        return TEXT(q,
                    "Blocks filled %.0f%% of the GPU's slot time, but a change to the kernel or "
                    "its launch could let an SM hold more blocks.",
                    used);
    return occplan_describe_use(q);
}

static void state_verdict(reading *r, bool overfull)
{
    inquiry *q = r->q;
    const occplan_finding *first = occplan_findings_at(q->causes, 0);
    q->result->limits_explain_it =
        !overfull && !keeps_blocks_out(r) && !(first && slows_blocks(occplan_code_of(first)));
    if (overfull)
        q->result->verdict =
            TEXT(q, "Resource limits do not explain it: %s, but the trace shows %u on one SM.",
                 occplan_what_fits(q), r->seen->measured_blocks_per_sm);
    else
        q->result->verdict =
            TEXT(q, "%s By the plan, %s; the trace shows %" PRIu64 "%s.", lead_of_verdict(r, first),
                 occplan_what_fits(q), r->seen->measured_concurrent_blocks,
                 r->t->waited && r->seen->measured_concurrent_blocks < r->account.capacity
                     ? " running, while others waited"
                     : "");
    if (!first)
        confirm(r);
}

void occplan_explain_trace(inquiry *q)
{
    const occplan_trace_summary *seen = occplan_trace_summarize(q->trace);
    if (q->trace->launch_error) {
        q->result->verdict =
            "Resource limits do not explain it: the launch should run, but was refused.";
        occplan_give_up(q, TEXT(q, "CUDA said: %s", q->trace->launch_error));
        return;
    }
    q->result->observed_blocks = seen->measured_concurrent_blocks;
    uint32_t peak = seen->measured_blocks_per_sm;
    bool surplus = peak > q->planned->blocks_per_sm;
    bool overfull = surplus && (q->trace->hold_ns || !occplan_early_exits_allow(q, peak));
    uint32_t per_sm = overfull ? peak : q->planned->blocks_per_sm;
    g_auto(tenancy) t = occplan_tenancy_of(q->trace, per_sm);
    reading r = {q,
                 seen,
                 &t,
                 occplan_account_for(q, &t, per_sm),
                 false,
                 CODE_UNEXPLAINED,
                 CODE_UNEVEN_BLOCKS};
    if (r.account.used < 0) {
        q->result->verdict = TEXT(q, "The run was too brief for the GPU's timer. By the plan, %s.",
                                  occplan_what_fits(q));
        CAUSE(q, CODE_COARSE_TIMER, OCCPLAN_CERTAIN, "No block lasted for a tick of the timer.")
            ->experiment = "Trace again with more work in each block.";
        return;
    }
    if (overfull)
        occplan_suspect_surplus(q, peak);
    if (seen->disturbed)
        occplan_blame_other_kernel(q, OCCPLAN_MEASURED, "The probe's blocks were interrupted.");
    if (q->trace->debug_build)
        occplan_blame_debug_build(q);
    occplan_weigh_causes(q, 1);
    name_causes(&r);
    if (surplus && !overfull)
        note_early_exits(&r);
    occplan_order_causes(q);
    list_account(&r);
    state_verdict(&r, overfull);
    occplan_judge_distortion(q);
}
