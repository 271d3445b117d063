/* Results as documents, conclusion first. */
#ifndef OCCPLAN_CLI_REPORT_REPORTS_H
#define OCCPLAN_CLI_REPORT_REPORTS_H

#include "advice/findings.h"
#include "model/search.h"
#include "show/reports/figures.h"
#include "support/names.h"

/* These texts live as long as the document. */
const char *phrase_limiters(document *doc, uint32_t limiters);
const char *phrase_resource(document *doc, occplan_resource resource);
const char *phrase_kernel(document *doc, const char *demangled);
const char *phrase_gpu(document *doc, const occplan_gpu *gpu);
const char *phrase_launch(document *doc, const occplan_launch *launch);

/* "-" for OCCPLAN_UNLIMITED or a negative value. */
const char *phrase_count(document *doc, int64_t count);

/* The headline, and the GPU and launch that it is about. */
void report_answer(document *doc, const occplan_gpu *gpu, const occplan_plan *plan);
void report_resources(document *doc, const occplan_gpu *gpu, const occplan_plan *plan);
void report_target(document *doc, const occplan_launch *launch, const block_target *target);

/* What puts more warps on an SM, and what loses no block. */
void report_changes(document *doc, const occplan_plan *plan);
void report_plan_figures(document *doc, const occplan_gpu *gpu, const occplan_plan *plan);

/* All of the above. `target` may be NULL. */
void report_plan(document *doc, const occplan_gpu *gpu, const occplan_plan *plan,
                 const block_target *target);

/* One launch on many GPUs: the table's head, then a row for each. `refusal`, unless NULL, says
 * why it cannot launch although the plan would. */
doc_table *report_comparison(document *doc, const char *subject);
void report_compared_plan(document *doc, doc_table *table, const occplan_gpu *gpu,
                          const occplan_plan *plan, const occplan_findings *refusal);

void report_probe(document *doc, const occplan_trace *trace, const occplan_plan *plan);

/* Where the trace came from, its SM map and its timeline. */
void report_trace(document *doc, const occplan_trace *trace);
/* The achieved occupancy, and the slot time as used and idle. */
void report_slot_use(document *doc, const occplan_explanation *explanation, bool from_trace);
void report_explanation(document *doc, const occplan_gpu *gpu,
                        const occplan_explanation *explanation,
                        const occplan_observation *observation);

/* `measured` is negative without a probe. */
void report_corun(document *doc, const occplan_gpu *gpu, const occplan_launch launches[2],
                  const occplan_corun *corun, int64_t measured);

#endif
