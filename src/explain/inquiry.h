/* One explanation in the making, and the lines of inquiry that add to it. */
#ifndef OCCPLAN_EXPLAIN_INQUIRY_H
#define OCCPLAN_EXPLAIN_INQUIRY_H

#include "advice/tries.h"
#include "explain/slots.h"
#include "support/names.h"

#include <inttypes.h>
#include <occplan/explain.h>

typedef struct {
    const occplan_gpu_info *gpu;
    const occplan_launch *launch;
    const occplan_residency *planned;
    const occplan_trace *trace;      /* NULL unless it is what is judged */
    const occplan_observation *seen; /* with what the trace adds to it */
    int64_t local_bytes;             /* -1: unknown */
    occplan_explanation *result;
    occplan_findings *causes, *ruled_out;
    GArray *weights;   /* of the causes: about the share of the run that each may cost */
    GPtrArray *idle;   /* of occplan_idle_share */
    const char *flags; /* the launch, as written on a command line */
} inquiry;

#define TEXT(q, ...) occplan_findings_text((q)->causes, __VA_ARGS__)
#define CAUSE(q, ...) occplan_findings_add((q)->causes, __VA_ARGS__)
#define RULE_OUT(q, ...) occplan_findings_add((q)->ruled_out, __VA_ARGS__)

static inline bool has_cause(const inquiry *q)
{
    return occplan_findings_at(q->causes, 0) != NULL;
}

/* What is seen on each SM or on the whole GPU; `blocks` is 0 when only `per_sm` is known. */
void occplan_explain_count(inquiry *q, uint64_t blocks, uint32_t per_sm);
void occplan_suspect_shortfall(inquiry *q, uint64_t blocks, uint32_t per_sm);
void occplan_explain_timings(inquiry *q, const occplan_timings *timings);
void occplan_explain_trace(inquiry *q);
void occplan_explain_profile(inquiry *q);
void occplan_explain_streams(inquiry *q, uint64_t blocks);

/* The parts of the idle slot time. */
typedef enum {
    IDLE_SMALL_GRID,
    IDLE_TAIL,
    IDLE_UNEVEN,
    IDLE_CLUSTERS,
    IDLE_MISSING_SMS,
    IDLE_HIDDEN_LIMIT, /* every SM held fewer blocks than planned */
    IDLE_OTHER_KERNEL,
    IDLE_GAPS,
    IDLE_SATURATED, /* beside blocks that keep the SM fully busy, so it costs nothing */
    IDLE_SLOWED,    /* after some blocks had ended, while those that contended went on */
    IDLE_LAUNCH,
    IDLE_REST,
    IDLE_KINDS
} idle_kind;

/* A cause counts from this share of the slot time on, or from half of it in a run that is not well
 * filled. */
static const double NOTABLE_SHARE = 0.10;
static const double WELL_FILLED = 0.80;

/* In shares of the slot time; `used` and `idle` add up to 1. */
typedef struct {
    double used; /* -1 when the run is too brief for the timer */
    double idle[IDLE_KINDS];
    double partial_wave; /* the part of the tail that a grid of whole waves would not have */
    double inferred;     /* the part of `used` in which a block waited for its first instruction */
    double surplus;
    double sms_empty; /* the share of the SMs' time without any block */
    double achieved;
    uint64_t capacity; /* the blocks that really fitted at once */
    block_times times;
} idle_account;

idle_account occplan_account_for(const inquiry *q, const tenancy *t, uint32_t per_sm);

/* Adds to the result's `idle`. `code`, unless NULL, takes the place of the kind's own. */
void occplan_list_idle(inquiry *q, idle_kind kind, const finding_code *code, double share);

/* "The GPU's block slots stood idle 96% of the time, mostly because of too small a grid." */
const char *occplan_describe_use(const inquiry *q);

/* Gives this weight to the causes that have none yet; and puts the heaviest first. */
void occplan_weigh_causes(inquiry *q, double weight);
void occplan_order_causes(inquiry *q);
void occplan_put_last_cause_first(inquiry *q);

/* After the verdict on a trace. */
void occplan_judge_distortion(inquiry *q);

/* "72 blocks fit at once (1 on each of 72 SMs, limited by shared memory)". */
const char *occplan_what_fits(const inquiry *q);

/* Resources that the user did not give, at values that would leave `per_sm` blocks on an SM. */
void occplan_suspect_resources(inquiry *q, uint32_t per_sm);

/* More blocks on an SM than the plan allows. */
void occplan_suspect_surplus(inquiry *q, uint32_t per_sm);
bool occplan_early_exits_allow(const inquiry *q, uint32_t per_sm);
void occplan_blame_early_exit(inquiry *q, uint32_t per_sm);

/* Parts of the launch, other than its size, that hold the plan itself down. */
void occplan_name_known_limits(inquiry *q);
bool occplan_name_cluster_loss(inquiry *q);

/* A block took longer among `slow_at` blocks than among `fast_at`, though all were resident. Adds
 * local memory and the working set as causes, or rules them out. */
void occplan_suspect_memory(inquiry *q, uint64_t fast_at, uint64_t slow_at);

/* Local memory as a suspect, when nothing shows whether it slows the blocks. */
void occplan_warn_of_local_memory(inquiry *q, uint64_t resident);

/* Spills as a suspect for contention in a TPC, unless more is known of them. */
void occplan_suspect_spills(inquiry *q);

/* Whether all running blocks stood still together; adds and weighs the cause. */
bool occplan_suspect_pause(inquiry *q);

void occplan_blame_debug_build(inquiry *q);

#define TRACE_IT "`occplan run --trace-kernel NAME -- PROGRAM` shows when and where each block ran."
#define SPILL_CHECK "`nvcc -Xptxas -v -c kernel.cu 2>&1 | grep spill`"

/* Causes that several lines of inquiry arrive at, with their experiment and fix filled in. */
occplan_finding *occplan_blame_tpc(inquiry *q, occplan_confidence confidence, const char *evidence);
occplan_finding *occplan_blame_chip(inquiry *q, occplan_confidence confidence,
                                    const char *evidence);
occplan_finding *occplan_blame_sm(inquiry *q, occplan_confidence confidence, const char *evidence);
occplan_finding *occplan_blame_fewer_sms(inquiry *q, occplan_confidence confidence, uint64_t sms,
                                         const char *evidence);
occplan_finding *occplan_blame_other_kernel(inquiry *q, occplan_confidence confidence,
                                            const char *evidence);
occplan_finding *occplan_blame_clusters(inquiry *q, const char *evidence);
occplan_finding *occplan_blame_small_grid(inquiry *q, uint64_t capacity);
occplan_finding *occplan_blame_brevity(inquiry *q, occplan_confidence confidence,
                                       const char *evidence);
occplan_finding *occplan_blame_uneven(inquiry *q, const tenancy *t, const block_times *times);
void occplan_blame_brief_kernel(inquiry *q, uint64_t kernel_ns);
void occplan_give_up(inquiry *q, const char *message);

/* Blocks that ran longer than they need to; adds and weighs the causes. When that is what made some
 * blocks longer than others, `*unequal` becomes its code. */
void occplan_find_contention(inquiry *q, const tenancy *t, bool work_differs,
                             finding_code *unequal);

#endif
