/* Results as JSON, for the command and the Python package. docs/formats.md lists the keys. */
#ifndef OCCPLAN_JSON_JSON_H
#define OCCPLAN_JSON_JSON_H

#include "device/experiments.h"
#include "matmul/ranking.h"
#include "model/search.h"
#include "support/json.h"

#include <occplan/occplan.h>

/* An object with `schema` and the GPU's name, id, architecture and SM count. */
json_t *json_about(const occplan_gpu *gpu);

/* null when `value` is negative. */
json_t *json_count(int64_t value);

/* Rounded to six figures, and null unless positive. */
json_t *json_measure(double value);

json_t *json_of_finding(const occplan_finding *f);
json_t *json_of_findings(const occplan_findings *findings);
json_t *json_of_limits(const uint32_t *limits);
json_t *json_of_limiters(uint32_t limiters);
json_t *json_of_plan(const occplan_gpu *gpu, const occplan_plan *plan);
json_t *json_of_probe(const occplan_trace *trace, const occplan_plan *plan);
void json_add_slot_use(json_t *object, const occplan_explanation *explanation);
json_t *json_of_explanation(const occplan_gpu *gpu, const occplan_explanation *explanation);
json_t *json_of_traced_launch(const occplan_trace *trace, const occplan_explanation *explanation);
/* `measured` is negative without a probe. */
json_t *json_of_corun(const occplan_gpu *gpu, const occplan_corun *corun, int64_t measured);
json_t *json_of_gpu(const occplan_gpu *gpu);

json_t *json_of_matmul(const occplan_gpu *gpu, const occplan_matmul_plan *plan);
json_t *json_of_ranking(const ranking *r);
json_t *json_of_sweep(const sweep_result *results, size_t count);
json_t *json_of_verification(const verify_result *result);

/* `results` is NULL when nothing was measured. */
json_t *json_of_pipes(const occplan_gpu *gpu, const occplan_pipe_results *results);

/* Takes the list over: its only plan, or all of them as `plans`. */
json_t *json_of_one_or_many(json_t *plans);

void json_add_target(json_t *plan, const block_target *target);

/* Appends `more` to the object's findings, or puts it first. */
void json_add_findings(json_t *object, const occplan_findings *more, bool first);

#define JSON_SET(object, key, value) json_object_set_new(object, key, value)

#endif
