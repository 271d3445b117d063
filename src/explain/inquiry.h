/* One explanation in the making, and the lines of inquiry that add to it. */
#ifndef OCCPLAN_EXPLAIN_INQUIRY_H
#define OCCPLAN_EXPLAIN_INQUIRY_H

#include "advice/plan.h"
#include "support/names.h"

#include <inttypes.h>
#include <occplan/explain.h>

typedef struct {
    const occplan_gpu_info *gpu;
    const occplan_launch *launch;
    const occplan_residency *planned;
    const occplan_trace *trace; /* NULL unless it is what is judged */
    uint64_t solo_ns;
    occplan_explanation *result;
    occplan_findings *causes, *ruled_out;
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
void occplan_explain_timings(inquiry *q, const occplan_timings *timings);
void occplan_explain_trace(inquiry *q);

/* After the verdict on a trace. */
void occplan_judge_distortion(inquiry *q);

/* "72 blocks fit at once (1 on each of 72 SMs, limited by shared memory)". */
const char *occplan_what_fits(const inquiry *q);

/* Resources that the user did not give, at values that would leave `per_sm` blocks on an SM. */
void occplan_suspect_resources(inquiry *q, uint32_t per_sm);

/* More blocks on an SM than the plan allows. */
void occplan_suspect_surplus(inquiry *q, uint32_t per_sm);

/* Parts of the launch, other than its size, that hold the plan itself down. */
void occplan_name_known_limits(inquiry *q);

/* Causes that several lines of inquiry arrive at, with their experiment and fix filled in. */
occplan_finding *occplan_blame_tpc(inquiry *q, occplan_confidence confidence, const char *evidence);
occplan_finding *occplan_blame_chip(inquiry *q, occplan_confidence confidence,
                                    const char *evidence);
occplan_finding *occplan_blame_sm(inquiry *q, occplan_confidence confidence, const char *evidence);
occplan_finding *occplan_blame_fewer_sms(inquiry *q, occplan_confidence confidence, uint64_t sms,
                                         const char *evidence);
occplan_finding *occplan_blame_other_kernel(inquiry *q, occplan_confidence confidence,
                                            const char *evidence);
void occplan_give_up(inquiry *q, const char *message);

/* Blocks that ran longer than they need to. Returns the share of their time that was lost. */
double occplan_find_contention(inquiry *q);

#endif
