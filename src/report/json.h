/* Results as JSON, for the command and the Python package. docs/formats.md lists the keys. */
#ifndef OCCPLAN_REPORT_JSON_H
#define OCCPLAN_REPORT_JSON_H

#include "support/json.h"

#include <occplan/occplan.h>

/* An object with `schema` and the GPU's name, id, architecture and SM count. */
json_t *json_about(const occplan_gpu *gpu);

/* null when `value` is negative. */
json_t *json_count(int64_t value);

/* Rounded to six figures, and null unless positive. */
json_t *json_measure(double value);

json_t *json_of_findings(const occplan_findings *findings);
json_t *json_of_limits(const uint32_t *limits);
json_t *json_of_limiters(uint32_t limiters);
json_t *json_of_plan(const occplan_gpu *gpu, const occplan_plan *plan);
json_t *json_of_probe(const occplan_trace *trace, const occplan_plan *plan);
json_t *json_of_explanation(const occplan_gpu *gpu, const occplan_explanation *explanation);
json_t *json_of_corun(const occplan_gpu *gpu, const occplan_corun *corun);
json_t *json_of_gpu(const occplan_gpu *gpu);

/* The most of each that keeps so many blocks per SM; -1 where nothing does. */
typedef struct {
    uint32_t blocks;
    int64_t smem, regs, threads;
    int64_t carveout; /* the least hint, when the launch has one that is too low */
} block_target;

occplan_status find_block_target(const occplan_gpu *gpu, const occplan_launch *launch,
                                 uint32_t blocks, block_target *target, occplan_error *error);
json_t *json_of_target(const block_target *target);

/* Unless it was given one, a probe chooses a grid, whose waves are of no interest. */
occplan_status plan_probed_launch(const occplan_trace *trace, bool grid_given, occplan_plan **plan,
                                  occplan_error *error);

/* Appends `more` to the object's findings, or puts it first. */
void json_add_findings(json_t *object, const occplan_findings *more, bool first);

#define JSON_SET(object, key, value) json_object_set_new(object, key, value)

#endif
