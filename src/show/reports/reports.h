/* Results as documents, conclusion first. */
#ifndef OCCPLAN_SHOW_REPORTS_REPORTS_H
#define OCCPLAN_SHOW_REPORTS_REPORTS_H

#include "advice/findings.h"
#include "answers/experiments/experiments.h"
#include "answers/listing.h"
#include "show/reports/figures.h"
#include "support/names.h"

/* These texts live as long as the document. */
const char *phrase_limiters(document *doc, uint32_t limiters);
/* "regs+smem", for a narrow table. */
const char *phrase_limiters_briefly(document *doc, uint32_t limiters);
const char *phrase_resource(document *doc, occplan_resource resource);
const char *phrase_kernel(document *doc, const char *demangled);
const char *phrase_gpu(document *doc, const occplan_gpu *gpu);
const char *phrase_launch(document *doc, const occplan_launch *launch);

/* "16x8", without the sides of 1 at its end. */
const char *phrase_dims(document *doc, occplan_dim3 dim);

/* "-" for OCCPLAN_UNLIMITED or a negative value. */
const char *phrase_count(document *doc, int64_t count);

/* Those that the grid does not reach. */
static inline uint32_t idle_sms_of(const occplan_gpu *gpu, const occplan_plan *plan)
{
    uint64_t grid = occplan_dim3_count(plan->launch->grid);
    uint32_t sms = occplan_gpu_describe(gpu)->sms;
    return grid && grid < sms ? sms - (uint32_t)grid : 0;
}

/* Not if the whole grid runs at once already. */
static inline bool shows_gains(const occplan_plan *plan)
{
    return plan->residency->waves <= 0 || plan->residency->waves > 1;
}

/* The headline, which ends with `caveat`, and the GPU and launch that it is about. */
void report_answer(document *doc, const occplan_gpu *gpu, const occplan_plan *plan,
                   const char *caveat);
void report_resources(document *doc, const occplan_gpu *gpu, const occplan_plan *plan);
void report_target(document *doc, const occplan_launch *launch, const block_target *target);

void report_tries(document *doc, const occplan_plan *plan);

/* What puts more warps on an SM, and what loses no block. */
void report_arithmetic(document *doc, const occplan_plan *plan);
void report_plan_figures(document *doc, const planned *p);

/* All of the above. */
void report_plan(document *doc, const planned *p);

/* One launch on many GPUs: with a headline, or only the table. */
void report_plans(document *doc, const plan_list *list);
void report_comparison(document *doc, const plan_list *list);

/* Names the kernel below the headline, with its stack and spills. `origin` may be NULL. */
void report_origin(document *doc, const kernel_origin *origin);

/* Where the trace came from, its SM map and its timeline. */
void report_trace(document *doc, const occplan_trace *trace);
/* The achieved occupancy, and the slot time as used and idle. */
void report_slot_use(document *doc, const occplan_explanation *explanation, bool from_trace);

void report_probe(document *doc, const planned *p);
void report_explanation(document *doc, const planned *p);
void report_matmul(document *doc, const planned *p);
void report_ranking(document *doc, const ranking *r);
void report_corun(document *doc, const kernel_pair *pair);
void report_gpus(document *doc, const gpu_listing *found);
void report_sweep(document *doc, const sweep *swept);
void report_verification(document *doc, const verification *result);
void report_pipes(document *doc, const pipes *p);

#endif
